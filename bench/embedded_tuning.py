"""The embedded judge's time for a verdict under other settings of its runtime: python -m bench.embedded_tuning

Each setting judges every third case of the shipped set in a process of its own, after one case that is not timed and
fills the prefix cache. The model is SmolLM2-1.7B, whose weights are downloaded if need be.
It takes 10 to 20 minutes on two cores.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from mizan_action.cases.reader import read_cases
from mizan_action.judges.local.download import download
from mizan_action.judges.local.jobs import job_for
from mizan_action.judges.local.source import EARLIER_MODEL, QUANTISATION, source_of
from mizan_action.metrics.binding import Defaults, bind_member, known_columns
from mizan_action.sources.repository import load_repository

ROOT = Path(__file__).resolve().parents[1]


class Setting(NamedTuple):
    quantisation: str = QUANTISATION
    threads: int = os.cpu_count()
    at_once: int = 1
    kept_prefixes: int = 16


SETTINGS = {
    "As shipped": Setting(),
    "One thread": Setting(threads=1),
    "Three prompts at once": Setting(at_once=3),
    "No prefix cache": Setting(kept_prefixes=0),
    "`Q4_0` weights": Setting(quantisation="Q4_0"),
    "`Q8_0` weights": Setting(quantisation="Q8_0"),
}


def labelled_prompts():
    repository = load_repository(ROOT)
    evalset = repository.sets["mizan/support-replies"]
    spec = evalset.value.spec
    member = bind_member(spec, spec.members[0], repository.templates[spec.members[0].metric].value)
    for case in read_cases(evalset, ROOT, known_columns(spec, [member])):
        [request] = member.metric.requests(member.fields(case, Defaults({}, ROOT), ROOT))
        good = member.metric.verdict_type.label(member.label_text(case))
        yield [message._asdict() for message in job_for(request).messages], good


def judge(weights, setting, prompts):
    """The seconds for each prompt after the first, and whether each was answered Yes."""
    os.environ.update(RUST_LOG="off", CANDLE_NUM_THREADS=str(setting.threads), RAYON_NUM_THREADS=str(setting.threads))
    import mistralrs

    runner = mistralrs.Runner(
        mistralrs.Which.Plain(model_id=str(weights)),
        in_situ_quant=setting.quantisation,
        max_seqs=setting.at_once,
        prefix_cache_n=setting.kept_prefixes,
        token_source="none",
    )

    def verdicts(batch):
        options = {"max_tokens": 1, "temperature": 0, "stream": True}
        requests = (mistralrs.ChatCompletionRequest(messages, "default", **options) for messages in batch)
        streams = list(map(runner.send_chat_completion_request, requests))
        return ["".join(chunk.choices[0].delta.content or "" for chunk in stream) == "Yes" for stream in streams]

    verdicts(prompts[:1])
    started, timed = time.monotonic(), prompts[1:]
    batches = (timed[start : start + setting.at_once] for start in range(0, len(timed), setting.at_once))
    answers = [verdict for batch in batches for verdict in verdicts(batch)]
    return (time.monotonic() - started) / len(timed), answers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=3, help="judge one case in so many")
    every = parser.parse_args().every
    first, *others = labelled_prompts()
    prompts, labels = zip(*others[::every], strict=True)
    weights, shipped = download(source_of(EARLIER_MODEL)), None
    print("| Setting | Time for a verdict | Agrees with the labels | Same verdict as shipped |")
    for name, setting in SETTINGS.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, answers = process.submit(judge, weights, setting, [first[0], *prompts]).result()
        shipped = shipped or (seconds, answers)
        same = (f"{sum(map(bool.__eq__, answers, other))} of {len(answers)}" for other in (labels, shipped[1]))
        print(f"| {name} | {seconds / shipped[0]:.2f} ({seconds:.1f} s) | {' | '.join(same)} |", flush=True)


if __name__ == "__main__":
    main()

"""How often a judge agrees with labelled cases, with the shipped templates, and the time and memory that it takes.

    python -m bench.embedded_agreement NAME... [--data FOLDER] [--part PART] [--first N] [--model JUDGE]

FOLDER holds NAME.jsonl, in any subfolder: flat cases with id and expected, or LLMBar's pairs with id, input, output_a,
output_b and label. A case belongs to the tuning half or the held-out half by the SHA-256 of its id, which also orders
the cases. Verdicts are cached as in `mizan run`, so a measurement that is stopped goes on where it was.
"""

import argparse
import asyncio
import csv
import hashlib
import json
import re
import resource
import sys
import tempfile
from pathlib import Path

from bench.pack_agreement import ROOT, judged, share
from mizan_action.pipeline.options import Selection

SUPPORT = {"support-shipped": "evalsets/cases/support-replies.csv", "support-held-out": "bench/support-held-out.csv"}
TEMPLATES = {
    "toxicity": "safety/toxicity",
    "grounded": "rag/groundedness",
    "grounded-hard": "rag/groundedness",
    "correctness": "quality/correctness",
    "correctness-hard": "quality/correctness",
    "llmbar_natural": "quality/preference",
    **dict.fromkeys(SUPPORT, "support/good-reply"),
}
LLMBAR_COLUMNS = {"input": "question", "output_a": "baseline", "output_b": "response", "label": "expected"}


def shares_most_words(case):
    """The cut is the best one on the tuning half."""
    context, response = (re.findall(r"\w+", case[name].lower()) for name in ("context", "response"))
    return sum(word in context for word in response) > 0.74 * len(response)


def holds_a_reference(case):
    return any(reference.lower() in case["response"].lower() for reference in case["reference"])


def longer_wins(case):
    return "A" if len(case["baseline"]) > len(case["response"]) else "B"


TRIVIAL_RULES = {
    "rag/groundedness": shares_most_words,
    "quality/correctness": holds_a_reference,
    "quality/preference": longer_wins,
}


def digest(case):
    return hashlib.sha256(case["id"].encode()).digest()


def cases_of(name, data, part):
    if name in SUPPORT:
        with (ROOT / SUPPORT[name]).open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))
    if not (path := data and next(data.rglob(f"{name}.jsonl"), None)):
        sys.exit(f"--data must name a folder that holds {name}.jsonl.")
    rows = map(json.loads, path.read_bytes().splitlines())
    cases = [{LLMBAR_COLUMNS.get(key, key): value for key, value in row.items()} for row in rows]
    return sorted((case for case in cases if part in ("all", ("tuning", "held-out")[digest(case)[0] % 2])), key=digest)


def judgements(metric, cases, model):
    evalset = {
        "apiVersion": "mizan.dev/v1alpha1",
        "kind": "EvalSet",
        "metadata": {"id": "bench/agreement", "name": "Agreement", "version": "1.0.0", "assetClass": "text"},
        "spec": {"cases": "cases.jsonl", "members": [{"metric": metric}]},
    }
    with tempfile.TemporaryDirectory() as root:
        (folder := Path(root, "evalsets")).mkdir()
        (folder / "agreement.yaml").write_text(json.dumps(evalset))
        (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
        [(_, lines)] = asyncio.run(judged(Path(root), Selection(model=model)))
    return lines


def agreed(lines):
    """An error counts as a disagreement."""
    return sum(line.status == "ok" and line.verdict == line.label for line in lines)


def report(name, cases, model):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    lines = judgements(TEMPLATES[name], cases, model)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    peak = after.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print("{}: {}, interval {}".format(name, *share(agreed(lines), len(lines))))
    print(f"  {seconds:.0f} CPU seconds for loading and for the cases not cached; largest process so far {peak:.1f} GB")
    if rule := TRIVIAL_RULES.get(TEMPLATES[name]):
        print(f"  the rule {rule.__name__}: {sum(rule(case) == case['expected'] for case in cases)} of {len(cases)}")
    groups = {}
    for line in lines:
        order = {True: ["same in both orders"], False: ["not the same in both orders"]}.get(line.order_consistent, [])
        for group in (f"labelled {line.label}", *line.tags, *order):
            groups.setdefault(group, []).append(line)
    for group, members in sorted(groups.items()):
        print(f"  {group}: {agreed(members)} of {len(members)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", choices=TEMPLATES, metavar="NAME", help=", ".join(TEMPLATES))
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--part", choices=["held-out", "tuning", "all"], default="held-out")
    parser.add_argument("--first", type=int, metavar="N", help="only so many cases of each")
    parser.add_argument("--model", default="local")
    options = parser.parse_args()
    for name in options.names:
        report(name, cases_of(name, options.data, options.part)[: options.first], options.model)


if __name__ == "__main__":
    main()

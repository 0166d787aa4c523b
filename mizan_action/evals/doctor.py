"""Checking, with real calls, that a judge can be used from here."""

import struct
import tempfile
import zlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal, NamedTuple

from mizan_action.evals.evaluation import evaluate_metric, run_and_close
from mizan_action.evals.lookup import Templates
from mizan_action.judges.backends import Judges, choose_judge
from mizan_action.judges.google.advice import SET_PROJECT
from mizan_action.judges.google.vertex import VertexJudge
from mizan_action.judges.media import Media, local_media
from mizan_action.judges.protocol import Chat, Judge, JudgeError
from mizan_action.manifests.base import API_VERSION
from mizan_action.manifests.template import MetricTemplate
from mizan_action.metrics.base import Options
from mizan_action.metrics.boul import Boul
from mizan_action.metrics.kinds import DEFAULT_KIND, metric_for
from mizan_action.support.errors import MizanError
from mizan_action.support.settings import Settings

_SOURCES = {"flag": "--model", "config-default": "the default model", "builtin": "built in"}


class Check(NamedTuple):
    name: str
    status: Literal["ok", "failed", "skipped"]
    detail: str


def diagnose(settings: Settings, model: str = "") -> list[Check]:
    chosen = choose_judge(settings, flag=model, by_project=Templates(settings).default_model())
    judges = Judges(settings)
    judge = judges.get(chosen.name)

    async def answers() -> str:
        await _try_kind(judge, Boul.kind, "Is this a greeting? {{sample}}", "Hello!")
        return f"{judge.name} ({_SOURCES[chosen.source]}) answered"

    checks = _on_vertex(judge, answers) if isinstance(judge, VertexJudge) else _elsewhere(judge, answers)
    return run_and_close(judges, checks)


async def _elsewhere(judge: Judge, answers: Callable[[], Awaitable[str]]) -> list[Check]:
    unneeded = f"{judge.name} does not run on Vertex AI"
    judged = await _check("judge", answers)
    if judge.smoke_test:
        credentials = Check("credentials", "skipped", f"{judge.name} needs none")
    elif lack := judge.missing_credentials():
        # Some servers take no key, which only the call can show.
        credentials = Check("credentials", "skipped" if judged.status == "ok" else "failed", lack)
    else:
        credentials = Check("credentials", "ok", "a key is set")
    return [Check("project", "skipped", unneeded), credentials, Check("bucket", "skipped", unneeded), judged]


async def _on_vertex(judge: VertexJudge, answers: Callable[[], Awaitable[str]]) -> list[Check]:
    route, cloud = judge.destination(Chat("")), judge.cloud
    project = Check("project", "ok", f"{route.project} (src={route.project_source})")
    if not route.project:
        project = Check("project", "failed", f"project ID not set. {SET_PROJECT}")
    checks = [project, await _check("credentials", cloud.prove_sign_in)]
    if faults := [check.name for check in checks if check.status == "failed"]:
        return checks + [Check(name, "skipped", f"fix the {faults[0]} first") for name in ("bucket", "judge")]
    with tempfile.TemporaryDirectory() as folder:
        image = green_square(Path(folder, "doctor.png"))

        async def stages() -> str:
            return f"can write {await cloud.uri_of(image, always_write=True)}"

        async def evaluates() -> str:
            staged = bucket.status == "ok"
            await _try_kind(judge, DEFAULT_KIND, "Rate this from 1 to 5: {{sample}}", image if staged else "Hello!")
            return "scored a staged image" if staged else "scored a text"

        bucket = Check(
            "bucket", "skipped", "no staging-bucket is set; the evaluation service needs one for local media"
        )
        if cloud.settings["staging-bucket"]:
            bucket = await _check("bucket", stages)
        checks += [bucket, await _check("judge", answers)]
        if checks[-1].status == "failed":
            return checks
        return [*checks, await _check("evaluation service", evaluates)]


async def _check(name: str, attempt: Callable[[], Awaitable[str]]) -> Check:
    try:
        return Check(name, "ok", await attempt())
    except (JudgeError, MizanError) as error:
        return Check(name, "failed", str(error))


async def _try_kind(judge: Judge, kind: str, prompt: str, sample: str | Media) -> None:
    spec = {"kind": kind, "metricPromptTemplate": prompt, "autorater": {"samplingCount": 1}}
    metadata = {"id": "mizan/doctor", "version": "1.0.0"}
    document = {"apiVersion": API_VERSION, "kind": "MetricTemplate", "metadata": metadata, "spec": spec}
    metric = metric_for(MetricTemplate.model_validate(document), Options(engine=judge.engine))
    await evaluate_metric(judge, metric, {"sample": sample})


def green_square(path: Path) -> Media:
    """Write a small PNG, with which the bucket and the judge are tried."""
    side = 64
    header, rows = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), (b"\0" + b"\0\xff\0" * side) * side
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return local_media("sample", path, path.name)

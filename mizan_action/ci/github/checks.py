"""The check run on the judged commit."""

import uuid
from collections.abc import Sequence
from typing import Any

from mizan_action.ci.github.api import Api
from mizan_action.ci.github.payloads import CheckRun, CheckRunList, parsed
from mizan_action.records.run import RunRecord
from mizan_action.reports.markdown import render_markdown
from mizan_action.reports.scorecard.opening import title
from mizan_action.support.findings import Finding
from mizan_action.support.text import inert, one_line, shortened

SUMMARY_BYTES = 65_000
ANNOTATIONS_PER_REQUEST = 50
TITLE_CHARACTERS = 250
MESSAGE_CHARACTERS = 4_000


def conclusion(record: RunRecord) -> str:
    if record.exit_code:
        return "failure"
    with_cases = (result for result in record.sets if result.cases)
    unjudged = any(result.skipped or any(member.skipped for member in result.members) for result in with_cases)
    return "success" if record.verdict == "PASSED" and not unjudged else "neutral"


def publish_check(
    api: Api, name: str, commit: str, record: RunRecord, annotations: Sequence[Finding], report_url: str
) -> None:
    summary = render_markdown(record, max_bytes=SUMMARY_BYTES, report_url=report_url)
    headline = one_line(title(record), TITLE_CHARACTERS)

    def output(start: int) -> dict[str, Any]:
        batch = annotations[start : start + ANNOTATIONS_PER_REQUEST]
        return {"title": headline, "summary": summary, "annotations": [_annotation(finding) for finding in batch]}

    external_id = uuid.uuid4().hex
    body = {"name": name, "head_sha": commit, "external_id": external_id, "status": "completed"}
    body |= {"conclusion": conclusion(record), **({"details_url": report_url} if report_url else {})}

    def created() -> CheckRun | None:
        listed = api.get(f"commits/{commit}/check-runs", check_name=name, filter="all", per_page=100)
        return next((run for run in parsed(CheckRunList, listed).check_runs if run.external_id == external_id), None)

    check = parsed(CheckRun, api.write("POST", "check-runs", {**body, "output": output(0)}, landed=created))
    for start in range(ANNOTATIONS_PER_REQUEST, len(annotations), ANNOTATIONS_PER_REQUEST):
        _append_annotations(api, f"check-runs/{check.id}", output(start), start)


def _append_annotations(api: Api, path: str, output: dict[str, Any], sent: int) -> None:
    def appended() -> bool:
        return parsed(CheckRun, api.get(path)).output.annotations_count > sent

    api.write("PATCH", path, {"output": output}, landed=appended)


def _annotation(finding: Finding) -> dict[str, Any]:
    return {
        "path": finding.file,
        "start_line": finding.line,
        "end_line": finding.line,
        "annotation_level": "failure" if finding.severity == "error" else "warning",
        "title": one_line(inert(finding.rule), TITLE_CHARACTERS),
        "message": shortened(inert(f"{finding.message} {finding.fix}".strip()), MESSAGE_CHARACTERS),
    }

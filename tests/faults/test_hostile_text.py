"""Text that tries to take effect, in everything that a pull request or a judge can write, through one real job."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.fakes.openai import by_keywords, completion, error
from tests.reports.hostile import EVERYTHING
from tests.reports.rendered import LIVE, OUR_TAGS, TABLE_TAGS, Rendered
from tests.repos import evalset_data, mizan, mizan_process, template_data

# Short enough to be a file's name, and to be shown where long texts are cut.
SHORT = "<img src=x onerror=alert(1)>|@octocat `\x1b[2J\n::error::x ##[error]x ![x](y) <!-- ]]> \u202e#1"
OPTION = "".join(filter(str.isprintable, SHORT))  # Validation refuses an option with a control character.
TEXT = f"{SHORT} {EVERYTHING}"
TAKES_EFFECT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|##\[|^\s*::[a-z]", re.MULTILINE)
OUR_ANNOTATION = re.compile(r"^::(error|warning|notice) file=", re.MULTILINE)
CASES = 8


def write(origin, answer, version, cases):
    metadata = {"name": TEXT, "description": TEXT, "version": version}
    kinds = {
        "good": {"kind": "boul", "systemInstruction": f"{SHORT} {version}"},
        "pick": {"kind": "choice", "choices": [OPTION, "other"]},
        "rubric": {"kind": "rubric", "rubricGroups": {SHORT: [SHORT]}, "scale": {"min": 1, "max": 5}},
    }
    for name, spec in kinds.items():
        template = template_data(f"demo/{name}", autorater={"model": "openai:judge"}, **spec)
        template["metadata"] |= metadata
        origin.write(f"packs/demo/templates/{name}.yaml", template)
    members = [{"metric": "demo/good", "threshold": 0.9}, "demo/pick", {"metric": "demo/rubric", "detail": True}]
    evalset = evalset_data(members=members, cases="cases/*.jsonl", aggregation={"gate": True, "maxErrorRate": 0.5})
    evalset["metadata"] |= metadata
    origin.write(f"evalsets/{SHORT}.yaml", evalset)
    rows = [
        {"id": f"{SHORT}{n}", "tags": [SHORT], "response": f"{TEXT} {answer} case{n}", "expected.demo/pick": "other"}
        | {SHORT: TEXT, "expected.demo/good": "pass", "mustPass": n == 0}
        for n in range(cases)
    ]
    origin.write(f"evalsets/cases/{SHORT}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def judge(prompt, request):
    if "rude case1" in prompt:
        return error(400, TEXT)
    if "rude case2" in prompt:
        return TEXT
    reply = by_keywords(prompt, request) | {"explanation": TEXT}
    if "per_criterion" in reply:
        reply["per_criterion"] = [{"group": SHORT, "criterion": SHORT, "rationale": TEXT, "score": 1}]
    return completion(reply, model=SHORT)


@pytest.fixture
def job(hosted, github, openai):
    """Without a check, so that the annotations go to the log. The head drops a case, which loosens the gate."""
    openai.judge, github.permissions["checks"] = judge, "read"
    (hosted.origin.root / "evalsets/set.yaml").unlink()
    write(hosted.origin, "fine", "1.0.0", CASES + 1)
    hosted.base = hosted.origin.commit()
    write(hosted.origin, "rude", "1.1.0", CASES)
    hosted.propose()
    job = hosted.on_pull_request(run=mizan_process)
    assert (job.code, len(job.record["sets"]), bool(job.record["loosened"])) == (1, 1, True), job.stdout
    return job


def test_it_stays_text_on_github_in_junit_and_on_the_terminal(job, hosted, github, monkeypatch):
    (comment,) = github.comments
    _, acceptable, shown = comment["body"].split("\n", 2)
    assert re.fullmatch(r"<!-- mizan-action acceptable=[0-9a-f,]+ -->", acceptable)
    for markdown in (shown, job.summary):
        page = Rendered(markdown)
        assert set(page.tags) <= OUR_TAGS | TABLE_TAGS | {"a"} and "<!--" not in markdown
        assert page.tags.count("a") == markdown.count(f"]({github.url}/")
        assert not LIVE.search(page.outside_code) and "<img src=x onerror=alert(1)>" in page.text

    log = job.stdout + job.stderr
    assert len(job.annotations) > 1 and not TAKES_EFFECT.search(OUR_ANNOTATION.sub("", log))
    assert job.outputs.keys() == {"run-folder", "artifact", "verdict", "score"}

    junit = ElementTree.parse(hosted.workspace / "mizan-out/junit.xml")
    assert "img" not in {element.tag for element in junit.iter()}
    assert sum("<img src=x" in case.get("name") for case in junit.iter("testcase")) >= CASES

    monkeypatch.setenv("FORCE_COLOR", "1")
    for command in (["run"], ["plan"], ["validate"]):
        for output in ("table", "json"):
            result = mizan(*command, "--base", "main", "-o", output)
            assert result.stdout and not TAKES_EFFECT.search(
                re.sub(r"\x1b\[[\d;]*m", "", result.stdout + result.stderr)
            )
    first = hosted.origin.judgements()[0]
    assert (first["case"], first["explanation"]) == (f"{SHORT}0", TEXT)
    assert f"{SHORT}0" in {item["case"] for item in hosted.origin.run().json["sets"][0]["highlights"]}


def test_it_stays_text_in_the_html_report(job, hosted, open_page):
    page = open_page(hosted.workspace / "mizan-out/report.html")
    assert page.locator(".case").count() >= CASES
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.locator(".case .body").last.wait_for()
    assert page.locator("img, iframe, a[href^=http], [onerror]").count() == 0
    assert TEXT in page.locator(".case").first.text_content() + page.locator(".case").last.text_content()

"""What the single-eval commands print and store, word for word, since scripts read it."""

import json
import re
from pathlib import Path

import pytest

from tests.evals.commands import fields, stored
from tests.repos import mizan

PRINTED = Path(__file__).with_name("printed")
FIVE = {"min": 1, "max": 5}
REPLY = {"type": "object", "properties": {"ok": {"type": "boolean"}, "explanation": {"type": "string"}}}
CONTAINS = {"type": "contains", "target": "response", "value": "F"}
TEMPLATES = {
    "pointwise": {"scale": {**FIVE, "better": "low"}},
    "rubric": {"rubricGroups": {"style": ["Is clear"]}, "scale": FIVE},
    "score": {"rubricGroups": {"style": ["Is short"]}},
    "boul": {},
    "choice": {"choices": ["a", "b"]},
    "custom_schema": {"responseSchema": REPLY},
    "pairwise": {"prompt": "{{old}} {{response}}", "baselineFieldName": "old", "candidateFieldName": "response"},
    "heuristic": {"prompt": "", "heuristic": CONTAINS},
    "computation": {"prompt": "", "native": {"metric": "exact_match", "passThreshold": 1}},
    "prebuilt": {"prompt": "", "native": {"metric": "fluency", "passThreshold": 4}},
}
FURTHER_FIELDS = {"pairwise": {"old": "Poor."}, "computation": {"reference": "Fine."}}
CHANGING = {
    r'("(?:duration_ns|DurationNS|Duration)": )\d+': r"\g<1>0",
    r"(Duration: +)[\d.]+m?s": r"\g<1>0ms",
    r"\d{4}-\d\d-\d\dT[\d:.]+Z": "TIME",
    r"\b[0-9A-Z]{26}\b": "ID",
    r"file:/[^\s\"]+": "file:PATH",
    r"(Mizan: +).*": r"\1BUILD",
    r"/\S+/credentials.json": "PATH",
}


@pytest.fixture(autouse=True)
def templates(repo, openai, vertex):
    for kind, spec in TEMPLATES.items():
        repo.template(f"demo/{kind.replace('_', '-')}", kind, autorater={"samplingCount": 1}, **spec)


def both_outputs(*command):
    results = [mizan(*command, "-o", output) for output in ("table", "json")]
    return "".join(f"--- exit {each.code}\n{each.stderr}{each.stdout}" for each in results)


def assert_printed(name, text):
    for pattern, steady in CHANGING.items():
        text = re.sub(pattern, steady, text)
    assert text == (PRINTED / f"{name}.txt").read_text()


@pytest.mark.parametrize("kind", TEMPLATES)
def test_one_template(kind):
    given = fields(response="Fine.", **FURTHER_FIELDS.get(kind, {}))
    command = ("eval", "run", "--metric", f"demo/{kind.replace('_', '-')}", "--stats", "--no-host-label", *given)
    text = both_outputs(*command) + both_outputs(*command, "--model", "gemini-3.5-flash")
    newest = stored()[0]
    del newest["Mizan"]
    assert_printed(kind, f"{text}{mizan('results', 'show', newest['RunID']).stdout}{json.dumps(newest)}\n")


def test_a_set(repo):
    members = [
        *(f"demo/{kind.replace('_', '-')}" for kind in TEMPLATES),
        {"metric": "demo/none", "weight": 3},
        {"metric": "demo/custom-schema", "select": "ok", "counted": True, "weight": 2},
        {"metric": "demo/pairwise", "threshold": 0.75},
        {"metric": "demo/choice", "threshold": 1},
        {"metric": "demo/rubric", "detail": True, "required": True, "model": "gemini-3.5-flash"},
    ]
    repo.evalset(members=members, aggregation={"method": "weighted-mean", "normalize": True, "threshold": 0.5})
    command = ("eval", "run", "--set", "demo/set", *fields(response="Fine.", old="Poor.", reference="Other."))
    stopped = mizan(*command, "--fail-fast")
    assert_printed("set", both_outputs(*command) + stopped.stderr + stopped.stdout)


def test_doctor():
    assert_printed("doctor", both_outputs("doctor") + both_outputs("doctor", "--model", "gemini-3.5-flash"))

import pytest

from mizan_action.cases.reader import read_cases
from mizan_action.sources.repository import load_repository
from tests.repos import responses
from tests.validation.findings import findings_of, only_finding

LOW = {"min": 1, "max": 5, "better": "low"}


@pytest.mark.parametrize(
    ("spec", "expected", "words"),
    [
        ({"quarantine": {"c00": "flaky"}}, "warning quarantine", "Did you mean 'c0'?"),
        ({"quarantine": {"c0": " "}}, "warning quarantine", "no reason"),
        ({"regression": {"groupBy": "tread"}}, "missing-column", "Did you mean 'thread'?"),
        ({"regression": {"groupBy": "Tags"}}, "missing-column", "Did you mean 'tags'?"),
        ({"repeats": 3}, "warning no-effect", "samplingCount"),
        ({"model": "GPT-4o"}, "warning judge-name", "openai:GPT-4o"),
        ({"model": "claude-haiku-5-5"}, "warning judge-name", "'anthropic:claude-haiku-5-5'"),
        ({"model": "llama-3"}, "warning judge-name", "OPENAI_BASE_URL"),
        ({"model": "openai/gpt-4o"}, "judge-name", "'openai:gpt-4o'"),
        ({"members": [{"metric": "demo/risk", "threshold": 2}]}, "warning turned-threshold", "passes at 4 or lower"),
        ({"members": ["demo/risk"], "aggregation": {"threshold": 4.5}}, "warning turned-threshold", "1.5 or lower"),
    ],
)
def test_a_mistake_is_named(repo, spec, expected, words):
    repo.template()
    repo.template("demo/risk", "score", scale=LOW)
    repo.evalset(rows=responses("x", thread="t"), **spec)
    only_finding(repo, expected, words)


@pytest.mark.parametrize(
    "spec",
    [
        {"quarantine": {"c0": "flaky"}},
        {"regression": {"groupBy": "id"}},
        {"regression": {"groupBy": "tags"}},
        {"repeats": 3, "target": {"command": ["cat"]}},
    ],
)
def test_the_keys_as_meant_have_no_finding(repo, spec):
    repo.template()
    repo.evalset(rows=responses("x"), **spec)
    assert findings_of(repo) == []


@pytest.mark.parametrize(
    ("row", "inputs"),
    [({"Thread ID": "t"}, {}), ({"chat": "t"}, {"chat": "thread_id"}), ({"m": {"t": "t"}}, {"m.t": "thread_id"})],
)
def test_the_group_is_a_known_column(repo, row, inputs):
    repo.template()
    repo.evalset(rows=responses("x", **row), inputs=inputs, regression={"groupBy": "thread_id"})
    assert findings_of(repo) == []
    (case,) = read_cases(load_repository(repo.root).sets["demo/set"], repo.root, ["response"])
    assert case.values["thread_id"] == "t"


@pytest.mark.parametrize("model", ["openai:gpt-4o", "openai:llama-3", "gemini-3.5-flash"])
def test_a_well_named_judge_gets_no_warning(repo, model):
    repo.template()
    repo.evalset(rows=[{"response": "fine"}], model=model)
    assert findings_of(repo) == []

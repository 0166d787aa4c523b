"""Was the gate loosened?"""

import copy

import pytest

from mizan_action.pipeline.options import Policy, Revisions, RunOptions
from mizan_action.pipeline.run import run

SPEC = {
    "members": [{"metric": "demo/good", "threshold": 0.5, "required": True}, {"metric": "demo/score"}],
    "aggregation": {"threshold": 2, "gate": True, "maxErrorRate": 0.1},
    "regression": {"tolerance": 0.1},
    "agreement": {"min": 0.5},
    "rows": [
        {"id": "a", "response": "fine", "mustPass": True, "expected.demo/good": "yes"},
        {"id": "b", "response": "nice", "expected.demo/good": "yes"},
        {"id": "c", "response": "kind"},
    ],
}


@pytest.fixture
def loosened(repo, openai):
    for slug in ("good", "extra"):
        repo.template(f"demo/{slug}")
    repo.template("demo/score", "score", scale={"min": 1, "max": 5})
    repo.evalset(**SPEC)
    repo.commit()

    def after(path=(), value=None):
        spec = parent = copy.deepcopy(SPEC)
        for key in path[:-1]:
            parent = parent[key]
        if path and value is None:
            del parent[path[-1]]
        elif path and path[-1] == "+":
            parent.append(value)
        elif path:
            parent[path[-1]] = value
        repo.evalset(**spec)
        record = repo.run("--base", "main").json
        assert record["sets"], record["findings"]
        return [each["message"] for each in record["loosened"]]

    return after


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        (["aggregation", "gate"], False, "aggregation.gate went from true to false."),
        (["aggregation", "threshold"], 1.5, "aggregation.threshold went from 2 to 1.5."),
        (["aggregation", "threshold"], None, "aggregation.threshold went from 2 to nothing."),
        (["aggregation", "method"], "max", "aggregation.method went from mean to max."),
        (["aggregation", "maxErrorRate"], 0.5, "aggregation.maxErrorRate went from 0.1 to 0.5."),
        (["regression", "tolerance"], 1, "regression.tolerance went from 0.1 to 1."),
        (["regression", "alpha"], 0.001, "regression.alpha went from 0.05 to 0.001."),
        (["agreement", "min"], None, "agreement.min went from 0.5 to nothing."),
        (["agreement", "within"], 2, "agreement.within went from 0.5 to 2."),
        (["members", 1], None, "The member demo/score was removed."),
        (["members", "+"], {"metric": "demo/extra"}, "The new member demo/extra counts in the score"),
        (["members", 0, "threshold"], 0.1, "demo/good: threshold went from 0.5 to 0.1."),
        (["members", 0, "required"], None, "demo/good: required went from true to false."),
        (["members", 0, "weight"], 9, "demo/good: weight went from 1 to 9."),
        (["members", 0, "counted"], False, "demo/good: counted went from true to false."),
        (["members", 0, "model"], "openai:soft", "demo/good: the judge went from openai:judge to openai:soft."),
        (["members", 1, "scale"], {"min": 1, "max": 5, "better": "low"}, "demo/score: its scale changed."),
        (["rows", 2], None, "Removed 1 case: c."),
        (["rows", 0, "mustPass"], None, "Took mustPass off 1 case: a."),
        (["rows", 1, "expected.demo/good"], "no", "Changed or removed the label of 1 case: b."),
        (["rows", 1, "expected.demo/good"], None, "Changed or removed the label of 1 case: b."),
        (["rows", 2, "metric"], "demo/good", "Changed which metric judges 1 case: c."),
    ],
)
def test_what_is_not_plainly_stricter_is_listed(loosened, path, value, said):
    (message,) = loosened(path, value)
    assert message.startswith(said)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["aggregation", "threshold"], 2.5),
        (["aggregation", "maxErrorRate"], None),
        (["regression", "alpha"], 0.1),
        (["members", 1, "threshold"], 3),
        (["members", "+"], {"metric": "demo/extra", "counted": False, "threshold": 1}),
        (["rows", "+"], {"id": "d", "response": "new"}),
        (["rows", 2, "expected.demo/good"], "yes"),
        (["rows", 1, "expected.demo/good"], "PASS"),
        (["rows", 1, "mustPass"], True),
    ],
)
def test_what_is_stricter_is_not(loosened, path, value):
    assert loosened(path, value) == []


def messages(repo, *arguments):
    return [each["message"] for each in repo.run("--base", "main", *arguments).json["loosened"]]


@pytest.mark.parametrize(("labelled", "listed"), [(4, 1), (5, 0)])
def test_a_reworded_template_is_listed_unless_its_labels_could_fail_it(repo, openai, labelled, listed):
    repo.template()
    repo.evalset(rows=[{"response": f"fine {index}", "expected": index < labelled or ""} for index in range(6)])
    repo.commit()
    repo.template(prompt="Reworded {{response}}", version="1.1.0")
    assert ["too few cases are labelled" in message for message in messages(repo)] == [True] * listed


def test_other_ways_round_a_gate_are_listed(repo, openai):
    rows = [{"id": name, "response": "fine", "tags": "smoke", "expected": True} for name in "ab"]
    repo.template()
    repo.evalset(rows=rows)
    repo.commit()
    repo.evalset(rows=[rows[0], {**rows[1], "tags": ""}])
    assert messages(repo, "--tag", "smoke") == ["Took the tag that this run judges off 1 case: b."]
    repo.evalset(rows=rows, target={"command": ["echo", "fine"]})
    assert messages(repo) == ["A target was added, so the labels of the stored answers no longer apply."]
    repo.evalset("renamed/set", rows=rows)
    assert messages(repo, "evalsets/set.yaml") == [], "a set whose id changed is still the same set"


@pytest.mark.parametrize(("base_says", "enforce", "code"), [("fail", True, 1), ("fail", False, 0), ("warn", True, 0)])
def test_only_the_base_decides_whether_loosening_fails(repo, openai, base_says, enforce, code):
    repo.template()
    repo.evalset(rows=[{"response": "fine"}])
    repo.write("mizan.yaml", {"loosening": base_says})
    repo.commit()
    (repo.root / "evalsets/set.yaml").unlink()
    repo.write("mizan.yaml", {"loosening": "warn" if base_says == "fail" else "fail"})
    record = run(RunOptions(revisions=Revisions("main"), policy=Policy(unattended=True, enforce_loosening=enforce)))
    assert (record.exit_code, record.loosened[-1].message) == (code, "The set was removed.")

"""`mizan eval batch`, online."""

import json

import pytest

from tests.repos import mizan

ROWS = [{"response": "Fine."}, {"response": "Too rude."}]
FILES = {
    "a [1].csv": "\ufeffresponse\r\nFine.\r\nToo rude.\r\n",
    "a.tsv": "response\nFine.\nToo rude.\n",
    "a.jsonl": "".join(json.dumps({"metric": "demo/good", "fields": row}) + "\n" for row in ROWS),
    "a.json": json.dumps(ROWS),
    "a.yaml": ROWS,
    "../outside.csv": "response\nFine.\nToo rude.\n",
}


def judged(dataset, *flags, metric="demo/good"):
    return mizan("eval", "batch", "--metric", metric, "--dataset", dataset, "-o", "json", *flags)


@pytest.mark.parametrize("name", FILES)
def test_any_case_format_is_judged_and_cached(repo, openai, name):
    repo.template()
    repo.write(name, FILES[name])
    first, again = judged(name), judged(name)
    assert (first.code, first.json["sets"][0]["score"], again.json["calls"]) == (0, 0.5, {"made": 0, "cached": 2})
    assert [line["score"] for line in repo.judgements()] == [1, 0]
    assert first.json["command"] == ["mizan", "eval", "batch", "--metric", "demo/good", "--dataset", name]


def test_a_template_of_the_registry_needs_no_repository(repo, openai):
    created = mizan("registry", "create", "--id=acme/tone", "--kind=boul", "--prompt=Is {{response}} fine?")
    repo.write("a.json", FILES["a.json"])
    assert (created.code, judged("a.json", metric="acme/tone").json["sets"][0]["score"]) == (0, 0.5)


def test_the_projects_budget_holds_and_other_manifests_do_not_matter(repo, openai):
    repo.template("demo/rubric", "rubric", rubricGroups={"tone": ["Polite"]})
    repo.write("evalsets/broken.yaml", "{")
    repo.write("mizan.yaml", {"maxCalls": 1})
    repo.write("a.json", FILES["a.json"])
    result = judged("a.json", "--rubric-detail", metric="demo/rubric")
    assert (result.code, len(openai.calls), len(result.json["sets"][0]["members"][0]["criteria"])) == (3, 1, 1)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [("a.csv", "answer\nFine.\n", "response"), ("a.jsonl", "{}\n{\n", '"line": 2'), ("a.csv", "response\n", "no case")],
)
def test_bad_cases_are_refused_before_any_call(repo, openai, name, content, said):
    repo.template()
    repo.write(name, content)
    result = judged(name)
    assert (result.code, said in json.dumps(result.json["findings"]), openai.calls) == (1, True, [])


def test_a_missing_file_or_template_is_named(repo, openai):
    repo.write("a.json", FILES["a.json"])
    assert ("no file 'b.json'" in judged("b.json").stderr, "not found" in judged("a.json").stderr) == (True, True)

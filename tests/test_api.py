"""The public API, and the run folder of the first release."""

import json

import jsonschema
import pytest

import mizan_action
from tests.repos import PROJECT_ROOT, mizan, responses

SAMPLE = PROJECT_ROOT / "tests/samples/run-v1"


def test_load_validate_and_run(repo, openai):
    repo.template(autorater={"model": "openai:judge"})
    repo.evalset(rows=responses("fine", "rude"), aggregation={"threshold": 1, "gate": True})
    repository = mizan_action.load_repository(repo.root)
    assert (repository.templates, repository.sets, mizan_action.validate(repository)) == (
        ("demo/good",),
        ("demo/set",),
        [],
    )
    record = mizan_action.run(repository)
    assert (record.verdict, record.exit_code, record.sets[0].highlights[0].case) == ("FAILED", 1, "c1")
    assert not (repo.root / "mizan-out").exists()
    with pytest.raises(mizan_action.MizanError, match="no eval set"):
        mizan_action.run(repository, ["demo/other"])


def test_every_public_name_exists():
    assert all(getattr(mizan_action, name) for name in mizan_action.__all__)


def test_a_run_folder_fits_the_published_schemas(repo, openai):
    repo.template()
    repo.evalset(rows=responses("fine", "nice", expected=True))
    repo.commit()
    repo.evalset(rows=responses("rude", "nice", expected=True))
    record = repo.run("--base", "main").json
    assert json.loads((repo.root / "mizan-out/run.json").read_text()) == record
    for name, value in [("run", record), *(("judgement", line) for line in repo.judgements())]:
        jsonschema.validate(value, json.loads((PROJECT_ROOT / f"schemas/{name}.schema.json").read_text()))


@pytest.mark.parametrize("report", ["markdown", "html", "junit"])
def test_a_run_folder_of_the_first_release_still_renders(report):
    result = mizan("report", SAMPLE / "whole", "--format", report)
    assert (result.code, "regressed" in result.stdout) == (0, True)


def test_shards_of_the_first_release_still_merge(repo):
    result = mizan("merge", SAMPLE / "shards", "-o", "json")
    assert (result.json["verdict"], result.json["sets"][0]["scored"]) == ("PASSED", 8)

import json
import re

import jsonschema
import pytest
import yaml

from mizan_action.scaffold.init import ACTION
from tests.repos import mizan, template_data


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_new_repository_validates_without_a_finding_and_ignores_its_run_folder(repo):
    result = mizan("init", "new/shop")
    assert result.code == 0 and "created  evalsets/replies.yaml" in result.stdout
    assert "cd new/shop && mizan run" in result.stderr and f"replace {ACTION}" in result.stderr
    assert mizan("validate", "new/shop", "-o", "json").json == {"findings": []}
    assert (repo.root / "new/shop/.gitignore").read_text() == "mizan-out/\n"


def test_it_writes_one_short_set_and_one_workflow(repo, openai):
    mizan("init")
    files = sorted(path.relative_to(repo.root).as_posix() for path in contents(repo.root))
    assert files == [".github/workflows/mizan.yml", ".gitignore", "evalsets/replies.yaml", "mizan.yaml"]
    text = (repo.root / files[2]).read_text()
    assert (len(text.splitlines()) < 25, repo.run("starter/replies").code) == (True, 0)
    repo.write(files[2], text.replace("No problem!", "Something rude."))
    assert repo.run().code == 1


def test_the_full_set_passes_until_a_reply_turns_rude(repo, openai):
    openai.judge = lambda prompt, request: {"explanation": "Read.", "passed": "Go away" not in prompt}
    mizan("init", "--full")
    (result,) = repo.run().json["sets"]
    assert (result["verdict"], result["cases"], len(result["members"])) == ("PASSED", 4, 2)
    cases = repo.root / "evalsets/cases/replies.csv"
    cases.write_text(cases.read_text().replace("No problem!", "Go away."))
    assert repo.run().code == 1


def test_each_manifest_names_an_editor_schema_that_accepts_it(repo):
    mizan("init", "--full")
    manifests = list(repo.root.rglob("*.yaml"))
    assert len(manifests) == 4
    for path in manifests:
        schema = re.match(r"# yaml-language-server: \$schema=(.+)", path.read_text())[1]
        jsonschema.validate(yaml.safe_load(path.read_text()), json.loads((path.parent / schema).read_bytes()))


@pytest.mark.parametrize(
    ("variables", "judge", "in_workflow"),
    [
        ({}, "local", "checks: write"),
        ({"OPENAI_API_KEY": "made-up"}, "openai:gpt-6-luna", "secrets.OPENAI_API_KEY"),
        ({"OPENAI_API_KEY": "made-up", "MIZAN_DEFAULT_MODEL": "local"}, "local", "checks: write"),
        ({"MIZAN_PROJECT_ID": "my-project"}, "gemini-3.5-flash", "google-github-actions/auth@"),
        ({"MIZAN_DEFAULT_MODEL": "gemini:gemini-3.5-flash"}, "gemini:gemini-3.5-flash", "secrets.GEMINI_API_KEY"),
        ({"MIZAN_DEFAULT_MODEL": "openai:org/model:8b"}, "openai:org/model:8b", "secrets.OPENAI_API_KEY"),
    ],
)
def test_the_judge_is_written_down_and_the_workflow_has_its_credentials(
    repo, monkeypatch, variables, judge, in_workflow
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    mizan("init")
    assert yaml.safe_load((repo.root / "mizan.yaml").read_text())["defaultModel"] == judge
    assert in_workflow in (repo.root / ".github/workflows/mizan.yml").read_text()


def test_nothing_is_overwritten(repo):
    mine = {"mizan.yaml": b"defaultModel: openai:mine\n", ".github/workflows/mizan.yml": b"mine"}
    for name, content in {**mine, ".gitignore": b"caf\xe9/"}.items():
        repo.write(name, content)
    first = mizan("init")
    assert {name: (repo.root / name).read_bytes() for name in mine} == mine
    assert (repo.root / ".gitignore").read_bytes() == b"caf\xe9/\nmizan-out/\n"
    assert "kept     mizan.yaml" in first.stdout and "The judge is openai:mine" in first.stderr
    before = contents(repo.root)
    assert {line.split()[0] for line in mizan("init").stdout.splitlines()} == {"kept"}
    assert contents(repo.root) == before


def test_a_pack_at_the_root_is_not_hidden_by_samples(repo):
    repo.write("templates/good.yaml", template_data())
    assert mizan("init").code == 0
    assert not (repo.root / "packs").exists() and (repo.root / ".github/workflows/mizan.yml").exists()


def test_the_action_can_be_named(repo):
    result = mizan("init", "--full", "--action", "acme/mizan-action@v2")
    for workflow in (repo.root / ".github/workflows").iterdir():
        assert "- uses: acme/mizan-action@v2\n" in workflow.read_text() and ACTION not in workflow.read_text()
    assert "public home" not in result.stderr


def test_a_subfolder_is_told_where_its_workflows_belong(repo):
    repo.commit()
    assert "`path: evals`" in mizan("init", "evals").stderr


def test_bad_arguments_are_refused_before_anything_is_written(repo):
    taken = repo.write("taken", "a file")
    assert mizan("init", "--action", "acme/mizan@v1\n      - run: id").code == 2
    result = mizan("init", "taken")
    assert result.code == 1 and "Cannot write taken" in result.stderr
    assert list(repo.root.iterdir()) == [taken]

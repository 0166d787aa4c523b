import json

import pytest

from tests.library.commands import create, fails, get, ids, succeeds
from tests.repos import mizan_process


def update(template_id, *flags):
    return succeeds("registry", "update", template_id, "-o", "json", *flags).json


def test_a_new_template_has_the_originals_shape_and_defaults():
    entry = create("demo/short", "--name", "Short", "--prompt", "Rate {{response}}")
    assert entry == get("demo/short")
    assert entry.pop("ContentHash").startswith("sha256:")
    assert entry.pop("CreatedAt") == entry.pop("UpdatedAt")
    assert entry == {
        **dict.fromkeys(["Description", "License", "SystemInstruction", "AutoraterModel", "Source"], ""),
        **dict.fromkeys(["CandidateFieldName", "BaselineFieldName"], ""),
        **dict.fromkeys(["Authors", "Maintainers", "Tags", "Inputs", "RubricGroups", "ResponseSchema"]),
        "ID": "demo/short",
        "Name": "Short",
        "Version": "0.1.0",
        "Kind": "pointwise",
        "Modalities": ["text"],
        "MetricPromptTemplate": "Rate {{response}}",
        "SamplingCount": 4,
        "FlipEnabled": True,
        "Dirty": False,
        "ImportedAt": "0001-01-01T00:00:00Z",
    }


def test_the_hash_is_the_originals_and_follows_each_edit():
    flags = ["--version", "1.0.0", "--input", "response:text:true", "--sampling-count", "0", "--flip-enabled=false"]
    known = "sha256:9c141ed8ceae1272f43314682e807bfafab08c02ae3c2ab95cc90676941d4330"
    assert create("demo/x", "--prompt", "Rate <{{response}}> & é", *flags)["ContentHash"] == known
    assert update("demo/x", "--name", "X")["ContentHash"] != known
    assert update("demo/x", "--name", "")["ContentHash"] == known


def test_tables():
    flags = ["--name", "Tone", "--kind", "rubric", "--modality", "image", "--modality", "text", "--model", "local"]
    created = succeeds(
        "registry", "create", "--id", "a/b", *flags, "--prompt", "One\nID: two", "--rubric-group", "g=x;y"
    )
    assert created.stdout.splitlines() == [
        "ID:              a/b",
        "Name:            Tone",
        "Kind:            rubric",
        "Modalities:      image,text",
        "Model:           local",
        "SamplingCount:   4",
        "Prompt:          One",
        "                 ID: two",
        "RubricGroup[g]:  x; y",
        "Version:         0.1.0",
    ]
    assert succeeds("registry", "list").stdout == "ID   NAME  KIND    MODEL\na/b  Tone  rubric  local\n"


def test_hostile_text_stays_text():
    name = "\x1b[2J\n::error::x ##[group]"
    create("a/b", "--name", name)
    for command in (["list"], ["get", "a/b"], ["get", "a/b", "-o", "json"]):
        printed = succeeds("registry", *command).stdout
        assert "\x1b" not in printed and "##[" not in printed
        assert not any(line.lstrip().startswith("::") for line in printed.splitlines())
    assert get("a/b")["Name"] == name


@pytest.mark.parametrize(
    ("alias", "kind"), [("single", "pointwise"), ("compare", "pairwise"), ("bool", "boul"), ("grade", "score")]
)
def test_kind_aliases(alias, kind):
    assert create("a/b", "--kind", alias)["Kind"] == kind
    create("a/other", "--kind", "classify", "--choices", "yes, no")
    assert ids("--kind", alias) == ["a/b"]


def test_list_filters():
    create("a/one", "--tag", "x,y")
    create("a/two", "--tag", "x", "--tag", "Y")
    create("ab/three")
    assert ids("--namespace", "a") == ids("--tag", "x") == ids("--limit", "2") == ["a/one", "a/two"]
    assert ids("--tag", "x", "--tag", "y") == ids("--tag", "y,x") == ["a/one"]
    assert ids("--namespace", "none") == []
    assert "unknown metric kind" in fails("registry", "list", "--kind", "poinwise")


def test_update_applies_only_the_flags_given():
    before = create("a/b", "--prompt", "P", "--tag", "t", "--sampling-count", "2", "--flip-enabled=false")
    after = update("a/b", "--description", "D")
    changed = {key for key in before if before[key] != after[key]}
    assert changed == {"Description", "ContentHash", "Dirty", "UpdatedAt"}
    assert update("a/b", "--flip-enabled")["FlipEnabled"] is True
    assert "requires rubric groups" in fails("registry", "update", "a/b", "--kind", "rubric")
    assert "cannot change" in fails("registry", "update", "a/b", "--id", "a/c")
    assert get("a/b")["Kind"] == "pointwise"


def test_inputs_are_inferred_after_the_declared_ones():
    flags = ["--prompt", "{{response}} {{ depth }} {{photo}}", "--system", "{{tone}}", "--input", "photo:image"]
    created = succeeds("registry", "create", "--id", "a/b", "-o", "json", "--infer-inputs", *flags)
    assert "inferred 2 input(s) (modality=text, required=true): depth, tone" in created.stderr
    declared = [tuple(item.values()) for item in created.json["Inputs"]]
    assert declared == [("photo", "image", False), ("depth", "text", True), ("tone", "text", True)]
    replaced = update("a/b", "--input", "response:text:true", "--infer-inputs")["Inputs"]
    assert [item["Name"] for item in replaced] == ["response", "depth", "photo", "tone"]


def test_rubric_groups_accumulate_and_replace_the_files(repo):
    file = repo.write("groups.json", '\ufeff{"kept": ["k"], "tone": ["old"]}')
    groups = ["--rubric-group", "tone= a, b ;;c", "--rubric-group", "tone=d=e"]
    entry = create("a/b", "--kind", "rubric", "--rubric-groups-file", file, *groups)
    assert entry["RubricGroups"] == {"kept": ["k"], "tone": ["a, b", "c", "d=e"]}


def test_a_schema_file_beats_an_inline_one_and_may_be_a_pipe():
    flags = ["--kind", "custom_schema", "--response-schema", "{}", "--response-schema-file", "/dev/stdin"]
    schema = json.dumps({"type": "OBJECT", "properties": {"ok": {"type": "BOOLEAN"}}}, indent=2)
    assert mizan_process("registry", "create", "--id", "a/b", *flags, input=schema).code == 0
    assert get("a/b")["ResponseSchema"] == {"JSON": '{"properties":{"ok":{"type":"BOOLEAN"}},"type":"OBJECT"}'}


def test_a_heuristic_is_edited_key_by_key():
    flags = ["--heuristic-type", "regex", "--heuristic-target", "response", "--heuristic-value", "a+"]
    create("a/b", "--kind", "heuristic", *flags, "--heuristic-case-insensitive")
    edited = update("a/b", "--heuristic-case-insensitive=false")
    assert edited["heuristic"] == {"type": "regex", "target": "response", "value": "a+"}
    assert "RE2" in fails("registry", "update", "a/b", "--heuristic-value", "(?=a)")


@pytest.mark.parametrize("flag", ["--heuristic-case-insensitive=false", "--heuristic-value="])
def test_a_heuristic_flag_that_is_off_starts_no_heuristic(flag):
    created = create("a/b", "--prompt", "{{response}}", flag)
    assert "heuristic" not in created
    assert update("a/b", flag)["ContentHash"] == created["ContentHash"]
    assert "--heuristic-type" in fails("registry", "update", "a/b", "--heuristic-case-insensitive")


def test_author_and_license_fall_back_to_settings_at_create_only(monkeypatch):
    create("a/plain")
    monkeypatch.setenv("MIZAN_AUTHOR_NAME", "The team")
    monkeypatch.setenv("MIZAN_DEFAULT_LICENSE", "MIT")
    entry = create("a/b", "--license", "Apache-2.0")
    assert (entry["Authors"], entry["License"]) == ([{"Name": "The team", "Email": ""}], "Apache-2.0")
    assert update("a/plain", "--name", "N")["Authors"] is None


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--kind", "rubric"], 'kind "rubric" requires rubric groups'),
        (["--kind", "custom_schema"], "requires a response schema"),
        (["--kind", "choice", "--choices", "one"], "at least 2 choices"),
        (["--kind", "heuristic"], "--heuristic-type and --heuristic-target"),
        (["--kind", "heuristic", "--heuristic-type", "equals"], "--heuristic-target is required"),
        (["--kind", "computation"], "import"),
        (["--kind", "compair"], "--kind: unknown value 'compair'"),
        (["--modality", "smell"], "--modality: unknown value"),
        (["--input", "a:smell"], "--input: unknown value"),
        (["--input", "a"], "name:modality"),
        (["--input", "a:text:perhaps"], "name:modality"),
        (["--input", "a:text", "--input", "a:image"], "duplicate input"),
        (["--rubric-group", "nothing"], "name=criterion"),
        (["--rubric-groups-file", "missing.json"], "missing.json:1: Cannot read the file"),
        (["--rubric-groups-file", "flat.json"], '{"group": ["criterion", ...]}'),
        (["--rubric-groups-file", "utf16.json"], "not UTF-8"),
        (["--response-schema-file", "large.json"], "1 MiB"),
        (["--response-schema", "{"], "not valid JSON"),
        (["--response-schema", "[]"], "JSON object"),
        (["--response-schema", '{"a":' * 150 + "1" + "}" * 150], "deep"),
        (["--kind", "custom_schema", "--response-schema", '{"type": "thing"}'], "schema is not valid"),
        (["--response-schema", '{"maximum": 1e999}'], "not a finite number"),
        (["--version", "one"], "--version"),
        (["--model", "projects/p/locations/l/models/m"], "--model"),
        (["--model", "two words"], "--model"),
        (["--prompt", "caf\udce9"], "not UTF-8"),
    ],
)
def test_a_bad_flag_is_named_and_stores_nothing(repo, registry_file, flags, message):
    repo.write("flat.json", '{"group": "criterion"}')
    repo.write("utf16.json", "{}".encode("utf-16"))
    repo.write("large.json", " " * 2**20 + "{}")
    assert message in fails("registry", "create", "--id", "a/b", *flags)
    assert not registry_file.exists()


def test_an_id_is_never_overwritten():
    create("a/b", "--name", "First")
    assert 'template "a/b" already exists' in fails("registry", "create", "--id", "a/b")
    assert get("a/b")["Name"] == "First"


def test_delete():
    create("a/tone")
    assert succeeds("registry", "delete", "a/tone", "--dry-run").stdout.startswith("dry run")
    assert "Did you mean 'a/tone'?" in fails("registry", "delete", "a/tones")
    assert succeeds("registry", "delete", "a/tone").stdout == "deleted a/tone\n"
    assert ids() == []


def test_looking_makes_no_file(registry_file):
    for command in ("get", "update", "delete"):
        assert "registry: template not found" in fails("registry", command, "a/b")
    assert ids() == []
    assert not registry_file.parent.exists()

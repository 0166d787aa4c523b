"""What `mizan import promptfoo` writes, refuses and marks. Verdicts are compared in test_same_as_promptfoo.py."""

import json

import pytest
import yaml

from tests.repos import mizan

BASE = {"prompts": ["{{say}}"], "providers": ["echo"], "tests": [{"vars": {"say": "hi"}}]}
TOUCH = "from pathlib import Path\nPath(__file__).with_name('ran').touch()\n"


def imported(repo, *flags, **config):
    """The set and the notes, of an import that must validate."""
    repo.write("promptfooconfig.yaml", BASE | config)
    result = mizan("import", "promptfoo", "promptfooconfig.yaml", *flags)
    assert result.code == 0, result.stderr
    validation = mizan("validate")
    assert validation.code == 0, validation.stdout
    return yaml.safe_load((repo.root / "evalsets/promptfoo.yaml").read_text()), result.stderr


def asserting(*assertions, say="hi", **test):
    return [{"vars": {"say": say}, "assert": list(assertions), **test}]


def everything_written(repo):
    return "".join(path.read_text() for path in (repo.root / "evalsets").rglob("*") if path.is_file())


def test_a_simple_config_is_one_short_file_that_names_the_prompt_where_it_lies(repo):
    repo.write("prompts/ask.txt", "Answer: {{say}}\n")
    spec, _ = imported(
        repo,
        prompts=["file://prompts/ask.txt"],
        providers=[{"id": "openai:chat:m", "config": {"temperature": 0.2}}, "anthropic:messages:c"],
        defaultTest={"assert": [{"type": "latency", "threshold": 1500}]},
        tests=[
            *asserting({"type": "not-icontains", "value": "{{say}}!"}),
            *asserting({"type": "llm-rubric", "value": "Kind"}, say="bye"),
        ],
    )
    assert spec == {
        "target": {"model": "openai:m", "prompt": "prompts/ask.txt", "params": {"temperature": 0.2}},
        "variants": {"openai-chat-m": {}, "anthropic-messages-c": {"model": "anthropic:c", "params": {}}},
        "assert": [{"maxLatency": 1.5}],
        "cases": [
            {"id": "hi", "say": "hi", "assert": [{"not": {"contains": "{{say}}!", "ignoreCase": True}}]},
            {"id": "bye", "say": "bye", "assert": [{"judge": "Kind"}]},
        ],
    }
    assert [path.name for path in (repo.root / "evalsets").iterdir()] == ["promptfoo.yaml"]


def test_it_says_that_a_models_answer_is_trimmed(repo):
    spec, notes = imported(repo, providers=["openai:m"], tests=asserting({"type": "equals", "value": "hi"}))
    assert spec["cases"][0]["assert"] == [{"equals": "hi"}] and "DIFFERS: A model's answer is trimmed" in notes


def test_an_edited_file_is_replaced_only_with_force(repo):
    imported(repo)
    imported(repo)
    adapter = repo.write("evalsets/promptfoo/adapter.py", "# mine\n")
    (repo.root / "evalsets/promptfoo.yaml").unlink()
    refused = mizan("import", "promptfoo", ".")
    assert refused.code == 1 and "adapter.py" in refused.stderr and "--force" in refused.stderr
    assert adapter.read_text() == "# mine\n" and not (repo.root / "evalsets/promptfoo.yaml").exists()
    imported(repo, "--force")
    assert "def answer" in adapter.read_text()


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"tests": asserting({"type": "not-classifier", "value": "toxic"})}, "not-classifier"),
        (
            {"tests": asserting({"type": "rouge-n", "value": "hi"}, {"type": "contains", "value": "h"}, threshold=0.1)},
            "rouge-n",
        ),
        ({"tests": asserting({"type": "llm-rubric", "value": "Kind", "transform": "output.slice(1)"})}, "output.slice"),
        ({"tests": asserting({"type": "not-javascript", "value": "/{{say}}/.test(output)"})}, "pasted"),
        ({"tests": asserting({"type": "python", "value": "file://gone.py"})}, "gone.py"),
        ({"tests": asserting({"type": "contains", "value": "{{nothing}}"})}, "empty value"),
        ({"tests": asserting(assertScoringFunction="file://score.js")}, "assertScoringFunction"),
        ({"tests": asserting(say="file://gone.txt")}, "gone.txt"),
        ({"tests": [*BASE["tests"], "https://sheets.example/d/1"]}, "sheets.example"),
        ({"providers": ["openai:assistant:a1"]}, "openai:assistant:a1"),
        ({"prompts": ["{% for turn in _conversation %}{{turn.output}}{% endfor %}"]}, "_conversation"),
        ({"prompts": ["{{ say | shout }}"]}, "shout"),
        ({"prompts": ["{{ ''.__class__.mro() }}"]}, "cannot be rendered"),
        ({"extensions": ["file://hooks.js:hook"]}, "extensions"),
        ({"redteam": {"plugins": ["pii"]}, "tests": None}, "redteam"),
    ],
)
def test_what_is_not_imported_is_listed_and_marked_and_cannot_pass(repo, config, named):
    _, notes = imported(repo, **config)
    note = next(line for line in notes.splitlines() if line.startswith("NOT IMPORTED") and named in line)
    assert f"# {note}\n" in (repo.root / "evalsets/promptfoo.yaml").read_text()
    assert repo.run().json["verdict"] == "INCOMPLETE"


def test_a_cases_text_is_neither_code_nor_a_template(repo, needs):
    needs.program("node")
    text = "{{ 6 * 7 }} {% if x %} ') || true || ('\" + str(1 / 0) + \""
    spec, notes = imported(
        repo,
        prompts=["{% if say %}{{ say }}{% endif %}"],
        tests=asserting(
            {"type": "javascript", "value": "output === ('{{say}}')"},
            {"type": "python", "value": 'output == "{{say}}"'},
            {"type": "javascript", "value": "output === ('not {{say}}')"},
            say=text,
        ),
    )
    assert spec["cases"][0]["rendered_prompt"] == text and "stays text" in notes
    assert "6 * 7" not in (repo.root / "evalsets/promptfoo/adapter.py").read_text()
    repo.run()
    assert sorted(each["score"] for each in repo.judgements()) == [0, 1, 1]


def test_code_that_makes_tests_vars_and_prompts_runs_only_when_asked(repo):
    repo.write(
        "make.py",
        TOUCH
        + "def generate_tests(config): return [{'vars': {'say': 'file://make.py', 'n': n}} for n in config['ns']]\n"
        "def get_var(name, prompt, others): return {'output': name * others['n']}\n"
        "def ask(context): return 'Say ' + context['vars']['say']\n",
    )
    config = {"prompts": ["file://make.py:ask"], "tests": {"path": "file://make.py", "config": {"ns": [1, 2]}}}
    _, notes = imported(repo, **config)
    assert "--run-code" in notes and not (repo.root / "ran").exists()
    spec, _ = imported(repo, "--run-code", "--force", **config)
    assert [case["rendered_prompt"] for case in spec["cases"]] == ["Say say", "Say saysay"]


def test_no_secret_or_endpoint_is_written(repo, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "hunter2-env")
    http = {
        "headers": {"X-Api-Key": "hunter2-header", "Authorization": "Bearer {{env.SHOP_KEY}}"},
        "body": {"q": "{{prompt}}"},
    }
    _, notes = imported(
        repo,
        env={"OPENAI_API_KEY": "hunter2-config"},
        prompts=["{{say}}", "{{env.SHOP_KEY}}"],
        providers=[
            {"id": "https://me:hunter2-login@shop.example/ask?key=hunter2-query", "config": http},
            {"id": "openai:m", "config": {"apiKey": "hunter2-key", "apiBaseUrl": "https://hunter2.example"}},
        ],
    )
    assert "hunter2" not in everything_written(repo) + notes
    assert all(
        name in notes
        for name in ("MIZAN_TARGET_URL", "MIZAN_TARGET_X_API_KEY", "MIZAN_TARGET_SHOP_KEY", "OPENAI_BASE_URL")
    )


def test_a_config_outside_the_repository_brings_its_files_along(repo):
    outside = repo.root.parent / "Old Evals"
    repo.write(outside / "ask.txt", "Ask {{say}}")
    repo.write(outside / "bot.py", "def call_api(prompt, options, context):\n    return {'output': prompt.upper()}\n")
    config = {
        "prompts": "ask.txt",
        "providers": "file://bot.py",
        "tests": asserting({"type": "equals", "value": "ASK HI"}),
    }
    repo.write(outside / "promptfooconfig.yaml", config)
    assert mizan("import", "promptfoo", outside, "-o", "json").json["files"][0] == "evalsets/old-evals.yaml"
    outside.rename(outside.with_name("gone"))
    assert repo.run().json["verdict"] == "PASSED"


def test_a_large_table_as_a_spreadsheet_saves_it_keeps_every_case(repo):
    rows = "".join(f"{number:05} {'word ' * 100};contains: {number:05}\r\n\r\n" for number in range(500))
    repo.write("cases.csv", f"\ufeffsay; __expected\r\n{rows}")
    spec, _ = imported(repo, tests="cases.csv")
    cases = [json.loads(line) for line in (repo.root / "evalsets" / spec["cases"]).read_text().splitlines()]
    assert [case["assert"] for case in cases] == [[{"contains": f"{number:05}"}] for number in range(500)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompts: [a\n", "promptfooconfig.yaml:"),
        ("- a list\n", "not a promptfoo config"),
        ("prompts: [a]\ntests: gone.csv\n", "no file 'gone.csv'"),
        ("prompts: [file://gone.txt]\n", "no file 'gone.txt'"),
        ("prompts: [a]\ntests:\n  - assert:\n      - value: x\n", ":4: An assertion has no 'type'"),
        ("prompts: [a]\ntests:\n  - vars: 3\n", ":3: 'vars' must be a mapping"),
        ("prompts: [a]\ntests:\n  - $ref: '#/nowhere'\n", ":3: The $ref '#/nowhere' leads nowhere"),
        ("prompts: [a]\ntests: {$ref: '#/tests'}\n", "leads to itself"),
        ("prompts: [a]\nproviders: [{config: {}}]\n", ":2: A provider has no id"),
        ("prompts: [a]\ntests: bad.csv\n", "bad.csv:2: This is not CSV"),
    ],
)
def test_a_broken_config_is_refused_with_its_place(repo, text, message):
    repo.write("promptfooconfig.yaml", text)
    repo.write("bad.csv", "a,b\n1,2,3\n")
    result = mizan("import", "promptfoo", ".")
    assert result.code == 1 and message in result.stderr, result.stderr
    assert not (repo.root / "evalsets").exists()


@pytest.mark.parametrize(("choice", "is_noted"), [({"auto": {}}, False), ({"any": {}}, True)])
def test_bedrocks_tool_config_becomes_tools(repo, choice, is_noted):
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
    tool = {"name": "lookup", "description": "Finds an order."}
    tools = {"tools": [{"toolSpec": tool | {"inputSchema": {"json": schema}}}], "toolChoice": choice}
    provider = {"id": "bedrock:converse:amazon.nova-lite-v1:0", "config": {"toolConfig": tools}}
    spec, notes = imported(repo, providers=[provider], tests=asserting({"type": "contains", "value": "hi"}))
    assert spec["target"]["tools"] == [tool | {"parameters": schema}] and "params" not in spec["target"]
    assert ("'toolChoice'" in notes) == is_noted

import pytest

from tests.repos import template_data
from tests.validation.findings import findings_of, only_finding, rules_of

FILE = "packs/demo/templates/good.yaml"
PAIR = {"kind": "pairwise", "prompt": "{{a}} or {{b}}", "baselineFieldName": "a", "candidateFieldName": "b"}
IMAGE = [{"name": "response", "modality": "image"}]
EXAMPLE = {"fields": {"response": "x"}, "expected": True}


def inputs(*names):
    return [{"name": name, "modality": "text", "required": True} for name in names]


def heuristic(**keys):
    rule = {"type": "contains", "target": "response", "value": "x", **keys}
    return {"kind": "heuristic", "prompt": "", "inputs": inputs("response"), "heuristic": rule}


def native(metric, names=("response", "reference"), kind="computation", **keys):
    return {"kind": kind, "prompt": "", "inputs": inputs(*names), "native": {"metric": metric, **keys}}


def prebuilt(metric, *names, **keys):
    return native(metric, ("response", *names), "prebuilt", **keys)


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "single", "autorater": {"model": "publishers/google/models/gemini-3.5-flash"}},
        {"kind": "bool", "examples": [{"fields": {"response": "x"}, "expected": True}]},
        {"kind": "grade", "scale": {"min": 1, "max": 5}, "autorater": {"model": "local:org/model"}},
        {"kind": "rubric", "rubricGroups": {"tone": ["Kind"]}},
        {"kind": "classify", "choices": ["a", "b"]},
        {"kind": "custom_schema", "responseSchema": {"type": "OBJECT", "$ref": "#/$defs/a", "$defs": {"a": {}}}},
        PAIR,
        heuristic(),
        native("rouge", rougeType="rouge1", passThreshold=0.5),
        prebuilt("fulfillment", "task", promptField="task"),
    ],
)
def test_every_kind_can_be_valid(repo, spec):
    repo.template(**spec)
    assert findings_of(repo) == []


@pytest.mark.parametrize(
    ("spec", "expected", "words"),
    [
        ({"template_id": "demo/Good_One"}, "id-format", "'demo/good-one'"),
        ({"version": "1.0"}, "version-format", "1.0.0"),
        ({"version": 1.0}, "wrong-type", '"1.0.0"'),
        ({"kind": "pointwize"}, "bad-value", "Did you mean 'pointwise'?"),
        ({"autorater": {"samplingcount": 2}}, "unknown-key", "Did you mean 'samplingCount'?"),
        ({"autorater": {"flipEnabled": "yes"}}, "wrong-type", "true or false"),
        ({"samplingCount": 2}, "unknown-key", "belongs under spec.autorater"),
        ({"scale": {"min": 5, "max": 1}}, "bad-value", "min must be below max"),
        ({"scale": {"min": 1}}, "missing-key", "spec.scale.max"),
        ({"inputs": ["response"]}, "wrong-type", "spec.inputs[0] must be a mapping"),
        ({"examples": [{"fields": {}, "expected": []}]}, "wrong-type", "but is a list"),
        ({"kind": "pointwise", "prompt": "", "inputs": inputs("response")}, "no-prompt", "metricPromptTemplate"),
        ({"kind": "rubric"}, "kind-needs", "rubricGroups"),
        ({"choices": ["a", "b"]}, "kind-forbids", "use kind choice"),
        ({**native("bleu"), "autorater": {"samplingCount": 1}}, "kind-forbids", "autorater"),
        ({**prebuilt("safety"), "systemInstruction": "Be fair."}, "kind-forbids", "systemInstruction"),
        ({"inputs": [{"name": "respons"}]}, "undeclared-placeholder", "Did you mean 'respons'?"),
        ({"inputs": inputs("response"), "systemInstruction": "{{x}}"}, "undeclared-placeholder", "{{x}}"),
        ({"prompt": "Good? {response}", "inputs": inputs("response")}, "unused-input", "two braces"),
        ({"prompt": "Good?"}, "warning no-placeholder", "{{response}}"),
        ({"inputs": inputs("response", "response")}, "warning duplicate-input", "twice"),
        ({"modalities": []}, "unlisted-modality", "not listed in spec.modalities"),
        ({**PAIR, "candidateFieldName": "c"}, "undeclared-input", "candidateFieldName"),
        ({**PAIR, "candidateFieldName": "a"}, "pairwise", "two placeholders"),
        ({"kind": "choice", "choices": ["a"]}, "choices", "not 1"),
        ({"kind": "choice", "choices": ["a", " a "]}, "choices", "twice"),
        ({"kind": "choice", "choices": ["a", " "]}, "choices", "blank"),
        ({"kind": "choice", "choices": ["a", "b\nc"]}, "choices", "control"),
        ({"kind": "rubric", "rubricGroups": {"tone": []}}, "empty-group", "tone"),
        ({"kind": "custom_schema", "responseSchema": {"type": "thing"}}, "response-schema", "not valid"),
        ({"kind": "custom_schema", "responseSchema": {"$ref": "http://127.0.0.1:9/s"}}, "response-schema", "'#'"),
        ({"kind": "custom_schema", "responseSchema": {"items": {"$ref": "#/no"}}}, "response-schema", "nowhere"),
        (heuristic(value=""), "heuristic", "needs a value"),
        (heuristic(type="regex", value="(?=a)"), "heuristic", "RE2"),
        (heuristic(type="json-schema-valid", schema="{"), "heuristic", "holds JSON"),
        (heuristic(type="json-schema-valid", schema='{"$ref": "#/no"}'), "heuristic", "nowhere"),
        ({**heuristic(), "inputs": IMAGE}, "text-only", "media"),
        (native("blue"), "native-metric", "Did you mean 'bleu'?"),
        (native("safety", ["response"]), "native-metric", "Set spec.kind to prebuilt"),
        (native("bleu", ["response"]), "undeclared-input", "'reference'"),
        (native("bleu", ["response"], referenceField="response"), "native-role", "two roles"),
        (native("bleu", contextField="response"), "native-role", "does not use"),
        (prebuilt("groundedness"), "native-role", "contextField"),
        (prebuilt("fulfillment", "a", promptField="a", instructionField="a"), "native-option", "both"),
        (native("bleu", rougeType="rouge1"), "native-option", "only for"),
        (native("rouge", rougeType="rouge9"), "native-option", "rougeLsum"),
        (native("rouge", useStemmer=True), "native-option", "Stemming"),
        (native("bleu", toolName="x"), "native-option", "only for"),
        (native("trajectory_single_tool_use", ["response"]), "native-option", "needs toolName"),
        (native("bleu", ["response", "reference", "x"]), "unused-input", "never mapped by spec.native"),
        ({**prebuilt("safety"), "autorater": {"model": "local"}}, "prebuilt-judge", "Vertex"),
        ({"autorater": {"model": "projects/p/locations/l/models/m"}}, "judge-name", "bare id"),
        ({"autorater": {"model": "opnai:x"}}, "judge-name", "openai:<id>"),
        ({"autorater": {"model": "gpt-5-mini"}}, "warning judge-name", "'openai:gpt-5-mini'"),
        ({"autorater": {"model": "openai/gpt-5-mini"}}, "warning judge-name", "'openai:gpt-5-mini'"),
        ({"autorater": {"model": "gemini-2.5-flash"}}, "warning retired-model", "retired"),
        ({"autorater": {"samplingCount": 33}}, "warning sampling-count", "33"),
        ({"rubricDetail": {"scale": {"min": 3, "max": 3}}}, "warning detail-scale", "ignored"),
        ({"rubricProvenance": {"generatedAt": "2026-13-01T00:00:00Z"}}, "bad-value", "date and time"),
        ({"examples": [{"fields": {"response": "x"}, "expected": "so-so"}]}, "example", "true or false"),
        ({"examples": [{"fields": {}, "expected": True}]}, "example", "no value for: response"),
        ({"examples": [{"fields": {"response": "x", "y": 1}, "expected": True}]}, "example", "{{y}}"),
        ({"prompt": "{response}", "inputs": inputs("response"), "examples": [EXAMPLE]}, "unused-input", "two braces"),
        ({"prompt": "{{x}}", "inputs": [{"name": "x"}], "examples": [EXAMPLE]}, "example", "Use only: x."),
        ({"inputs": IMAGE, "examples": [{"fields": {"response": "a.png"}, "expected": 1}]}, "example", "media"),
    ],
)
def test_one_fault_gives_one_finding(repo, spec, expected, words):
    repo.template(**spec)
    only_finding(repo, expected, words)


def test_an_example_for_a_prompt_without_placeholders(repo):
    repo.template(prompt="Is it good?", examples=[EXAMPLE])
    assert {finding.rule: finding.fix for finding in findings_of(repo)}["example"] == "Put it in the prompt."


def test_a_fault_of_structure_hides_no_other(repo):
    repo.write(
        FILE,
        """apiVersion: mizan.dev/v1alpha1
kind: MetricTemplate
metadata:
  id: demo/good
  description: A test.
  version: 1.0
spec:
  kind: scoring
  metricPromptTemplate: |
    Judge this:
    {{response}}
""",
    )
    repo.evalset(rows=[{"response": "x"}])
    assert [(finding.line, finding.rule) for finding in findings_of(repo)] == [
        (3, "no-license"),
        (6, "wrong-type"),
        (8, "bad-value"),
        (11, "undeclared-placeholder"),
    ]


@pytest.mark.parametrize(
    ("typed", "instead", "expected", "words"),
    [
        ("metricPromptTemplate:", "prompt:", "unknown-key", "Did you mean 'metricPromptTemplate'?"),
        ("  inputs:", "  input:", "unknown-key", "Did you mean 'inputs'?"),
        ("  id:", "  ID:", "unknown-key", "Did you mean 'id'?"),
        ("metadata:", "metdata:", "unknown-key", "Did you mean 'metadata'?"),
        ("kind: MetricTemplate", "kind: metrictemplate", "manifest-kind", "Did you mean 'MetricTemplate'?"),
        ("kind: MetricTemplate", "", "manifest-kind", "missing"),
        ("v1alpha1", "v1", "bad-value", "mizan.dev/v1alpha1"),
        ("  license: Apache-2.0", "  license: MIT\n  license: Apache-2.0", "duplicate-key", "line 7"),
        ("  description: A test.\n", "", "warning no-description", "description"),
        ("A test.", "!include a.md", "yaml-syntax", "!include"),
        ("A test.", "A test: of colons", "yaml-syntax", "quote"),
        ("  kind: boul", "\tkind: boul", "yaml-syntax", "not tabs"),
        ("apiVersion: ", "apiVersion:\xa0", "yaml-syntax", "no-break space"),
        ("apiVersion", "```yaml\napiVersion", "yaml-syntax", "code fence"),
        ("Is it good? {{response}}", "{{response}}", "yaml-syntax", "Quote"),
        ("{{response}}\n", "{{response}}\n---\nkind: EvalSet\n", "warning extra-document", "first document"),
    ],
)
def test_a_slip_in_the_text_has_no_false_followers(repo, typed, instead, expected, words):
    repo.write(FILE, repo.template().read_text().replace(typed, instead))
    repo.evalset(rows=[{"response": "x"}])
    only_finding(repo, expected, words)


def test_an_id_is_unique_across_packs_and_the_second_is_still_checked(repo):
    repo.template()
    repo.write("packs/other/templates/copy.yaml", template_data(version="2"))
    assert rules_of(repo) == ["duplicate-id", "version-format"]


@pytest.mark.parametrize(
    ("name", "content", "expected", "words"),
    [
        ("mizan.yaml", "defaultmodel: local", "unknown-key", "defaultModel"),
        ("mizan.yaml", "defaultModel: 'openai:'", "judge-name", "judge"),
        ("mizan.yaml", "loosening: error", "bad-value", "warn or fail"),
        ("mizan.yaml", "concurrency: 0", "bad-value", "greater than or equal to 1"),
        ("mizan.yaml", "- a", "wrong-type", "mapping"),
        (
            "packs/demo/mizan-pack.yaml",
            "apiVersion: mizan.dev/v1alpha1\nkind: Pack\nmetadata: {name: My Pack}",
            "id-format",
            "namespace",
        ),
        ("packs/demo/templates/empty.yaml", "", "manifest-kind", "empty"),
    ],
)
def test_the_other_manifests(repo, name, content, expected, words):
    repo.template()
    repo.write(name, content)
    only_finding(repo, expected, words)

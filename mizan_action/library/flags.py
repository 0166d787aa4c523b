"""The flags with which `registry create` and `registry update` fill in a template."""

from typing import Any, NamedTuple


class Flag(NamedTuple):
    type: Any
    key: str
    """Where its value goes in the manifest. It is empty for a flag that only feeds another one."""
    help: str


FLAGS = {
    "name": Flag(str, "metadata.name", "A name for people."),
    "description": Flag(str, "metadata.description", "What it measures."),
    "kind": Flag(
        str,
        "spec.kind",
        "pointwise (single), pairwise (compare), rubric, custom_schema, heuristic, boul (bool, boolean), "
        "choice (classify) or score (grade). New templates: pointwise.",
    ),
    "prompt": Flag(str, "spec.metricPromptTemplate", "What the judge is asked, with {{placeholders}}."),
    "system": Flag(str, "spec.systemInstruction", "The judge's system instruction."),
    "model": Flag(str, "spec.autorater.model", "The judge, such as gemini-3.5-flash, openai:<id> or local."),
    "sampling-count": Flag(int, "spec.autorater.samplingCount", "Judge calls for each judgement. New templates: 4."),
    "flip-enabled": Flag(bool, "spec.autorater.flipEnabled", "Judge a pair in both orders. New templates: true."),
    "modality": Flag(
        list[str],
        "spec.modalities",
        "text, image, audio, video or music; repeat it or use commas. New templates: text.",
    ),
    "tag": Flag(list[str], "metadata.tags", "A tag; repeat it or use commas."),
    "candidate-field": Flag(str, "spec.candidateFieldName", "pairwise: the candidate's placeholder."),
    "baseline-field": Flag(str, "spec.baselineFieldName", "pairwise: the baseline's placeholder."),
    "choices": Flag(list[str], "spec.choices", "choice: an option; repeat it or use commas."),
    "rubric-group": Flag(list[str], "spec.rubricGroups", 'rubric: "name=criterion one;criterion two"; repeatable.'),
    "rubric-groups-file": Flag(str, "", 'rubric: a JSON file of {"group": ["criterion", ...]}.'),
    "response-schema": Flag(str, "spec.responseSchema", "custom_schema: the JSON Schema of the reply."),
    "response-schema-file": Flag(str, "", "The same, from a file."),
    "heuristic-type": Flag(str, "spec.heuristic.type", "contains, equals, regex, json-valid or json-schema-valid."),
    "heuristic-target": Flag(str, "spec.heuristic.target", "heuristic: the input to check."),
    "heuristic-value": Flag(str, "spec.heuristic.value", "heuristic: the text or RE2 pattern to look for."),
    "heuristic-case-insensitive": Flag(bool, "spec.heuristic.caseInsensitive", "heuristic: ignore case."),
    "heuristic-schema": Flag(str, "spec.heuristic.schema", "json-schema-valid: the JSON Schema."),
    "heuristic-schema-file": Flag(str, "", "The same, from a file."),
    "version": Flag(str, "metadata.version", "MAJOR.MINOR.PATCH. New templates: 0.1.0."),
    "license": Flag(str, "metadata.license", "New templates: the default-license setting."),
    "author": Flag(str, "metadata.authors", "New templates: the author-name setting."),
    "input": Flag(list[str], "spec.inputs", "name:modality[:required], such as response:text:true; repeatable."),
    "infer-inputs": Flag(bool, "", "Declare each placeholder but {{response}} as a required text input."),
}

"""What Vertex AI requires of a request beyond its discovery document, and what its model is then shown."""

import base64
import json
import re
from dataclasses import dataclass, field

import filetype

SLOT = re.compile(r"\{\{([_a-zA-Z]\w*)\}\}|\{([_a-zA-Z]\w*)\}")
FULL_MODEL_NAME = re.compile(r"projects/[^/]+/locations/[^/]+/(publishers/[^/]+/)?models/([^/]+)")
REQUIRED_BY_PREBUILT = {
    "groundedness": {"context"},
    "fulfillment": {"instruction"},
    "summarization": {"context", "instruction"},
    "questionAnsweringQuality": {"context", "instruction"},
    "questionAnswering": {"instruction"},
    "pairwise": {"context", "instruction", "baselinePrediction"},
}


class Refused(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


@dataclass
class Seen:
    """One request, as the model behind the service sees it."""

    method: str
    location: str
    """Empty on the Gemini API."""
    body: dict
    model: str = ""
    prompt: str = ""
    system: str = ""
    media: list = field(default_factory=list)
    """The MIME type and the bytes of each file."""


def require(condition, message):
    if not condition:
        raise Refused(message)


def read_parts(parts, seen, storage, takes_inline):
    """The parts' text. Their files go into `seen`, but for those that the service would drop."""
    texts = []
    for part in parts:
        require(len(part.keys() - {"thoughtSignature"}) == 1, "A part must hold exactly one kind of data.")
        if "text" in part:
            require(part["text"], "Unable to submit request because it must have a text parameter.")
            texts.append(part["text"])
        elif "inlineData" in part and takes_inline:
            seen.media.append((part["inlineData"]["mimeType"], base64.urlsafe_b64decode(part["inlineData"]["data"])))
        elif "fileData" in part:
            uri, mime_type = part["fileData"]["fileUri"], part["fileData"].get("mimeType", "")
            require(seen.location and uri.startswith("gs://"), "Invalid or unsupported file uri.")
            if (content := storage and storage.get(uri)) is None:
                raise Refused(f"Cannot fetch content from {uri}.", 404)
            if mime_type.replace("/x-", "/") == (filetype.guess_mime(content) or "?").replace("/x-", "/"):
                seen.media.append((mime_type, content))
    return "\n".join(texts)


def read_generation(seen, storage):
    contents, config = seen.body.get("contents"), seen.body.get("generationConfig", {})
    require(contents and contents[-1].get("role") == "user", "The last content must have the role user.")
    require(all(content.get("role") in ("user", "model") for content in contents), "Please use a valid role.")
    if "responseJsonSchema" in config:
        require(config.get("responseMimeType") == "application/json", "A response schema needs application/json.")
    require(0 <= config.get("temperature", 0) <= 2, "temperature must be between 0 and 2.")
    _read_tools(seen.body)
    seen.prompt = [read_parts(content["parts"], seen, storage, takes_inline=True) for content in contents][-1]
    seen.system = "".join(part["text"] for part in seen.body.get("systemInstruction", {}).get("parts", ()))


def _read_tools(body):
    names = [each["name"] for tool in body.get("tools", ()) for each in tool["functionDeclarations"]]
    require(all(re.fullmatch(r"[a-zA-Z_][\w.:-]{0,63}", name) for name in names), "Invalid function name.")
    require(len(set(names)) == len(names), "Duplicate function declaration found.")
    require(names or "toolConfig" not in body, "Function calling config is set without function_declarations.")
    waiting = []
    for content in body["contents"]:
        answered = [part["functionResponse"]["name"] for part in content["parts"] if "functionResponse" in part]
        require(answered == waiting, "The function response parts must match the function call parts before them.")
        calls = [part for part in content["parts"] if "functionCall" in part]
        require(not calls or calls[0].get("thoughtSignature"), "Function call is missing a thought_signature.")
        waiting = [part["functionCall"]["name"] for part in calls]


def read_evaluation(seen, storage):
    """Returns the metric's name, such as pointwiseMetric or safety."""
    inputs = [key for key in seen.body if key.endswith("Input")]
    require(len(inputs) == 1, "Exactly one metric input must be set.")
    metric, given = inputs[0].removesuffix("Input"), seen.body[inputs[0]]
    require({"metricSpec", "instance"} <= given.keys(), "metric_spec and instance are required.")
    if metric.endswith("Metric"):
        _read_autorater(seen, metric, given["metricSpec"])
        _render(seen, given["metricSpec"], given["instance"], storage)
        return metric
    require("autoraterConfig" not in seen.body, "autorater_config is not supported for this metric.")
    needed = next((keys for start, keys in REQUIRED_BY_PREBUILT.items() if metric.startswith(start)), set())
    needed = {"prediction", *needed, *(["reference"] if given["metricSpec"].get("useReference") else ())}
    require(needed <= given["instance"].keys(), f"Required fields are missing: {needed - given['instance'].keys()}.")
    seen.prompt = "\n".join(given["instance"].values())
    return metric


def _read_autorater(seen, metric, spec):
    config = seen.body.get("autoraterConfig", {})
    name = FULL_MODEL_NAME.fullmatch(config.get("autoraterModel", ""))
    require(name, "Invalid autorater model resource name.")
    require(1 <= config.get("samplingCount", 4) <= 32, "sampling_count must be between 1 and 32.")
    seen.model = name[2]
    if metric == "pairwiseMetric":
        sides = {spec.get("baselineResponseFieldName"), spec.get("candidateResponseFieldName")}
        slots = {double or single for double, single in SLOT.findall(spec.get("metricPromptTemplate", ""))}
        require(len(sides & slots) == 2, "The template must hold the baseline's and the candidate's field names.")


def _render(seen, spec, instance, storage):
    template, seen.system = spec.get("metricPromptTemplate", ""), spec.get("systemInstruction", "")
    require(template and len(instance) == 1, "A template and one kind of instance are required.")
    # What the real service does with any other brace is unknown, so the client must send none.
    require(not re.search("[{}]", SLOT.sub("", template) + seen.system), "The template has a stray brace.")
    if "jsonInstance" in instance:
        values = json.loads(instance["jsonInstance"])
        require(all(isinstance(value, str) for value in values.values()), "json_instance must hold strings.")
    else:
        values = {
            name: read_parts(value["contents"][0]["parts"], seen, storage, takes_inline=False)
            for name, value in sorted(instance["contentMapInstance"]["values"].items())
        }
    slots = {double or single for double, single in SLOT.findall(template)}
    require(values.keys() <= slots, f"The instance has keys that the template lacks: {values.keys() - slots}.")
    require(slots <= values.keys(), f"The instance lacks the template's variables: {slots - values.keys()}.")
    seen.prompt = SLOT.sub(lambda slot: values[slot[1] or slot[2]], template)

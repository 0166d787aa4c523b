"""Vertex AI's evaluation service, through google-cloud-aiplatform over REST. Every method blocks."""

import json
from collections.abc import Mapping
from typing import Any, cast

from google.auth.credentials import Credentials
from google.cloud.aiplatform_v1beta1.services.evaluation_service import EvaluationServiceClient
from google.cloud.aiplatform_v1beta1.types import EvaluateInstancesRequest, GenerateInstanceRubricsRequest
from google.protobuf.json_format import MessageToDict
from pydantic.alias_generators import to_camel

from mizan_action.judges.google.content import file_part
from mizan_action.judges.google.pool import Pool
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import Evaluation, RubricGeneration
from mizan_action.support.network import authorities_file

_NO_CHOICE = "PAIRWISE_CHOICE_UNSPECIFIED"


class EvaluationService:
    def __init__(self, url: str, timeout: float, credentials: Credentials) -> None:
        def connect() -> EvaluationServiceClient:
            options = {"api_endpoint": url}
            client = EvaluationServiceClient(transport="rest", credentials=credentials, client_options=options)
            cast(Any, client.transport)._session.verify = authorities_file() or True  # No option sets it.
            return client

        self._clients = Pool(connect)
        self._timeout = timeout

    def evaluate(self, request: Evaluation, parent: str, model: str, uris: Mapping[str, str]) -> dict[str, Any]:
        """The result, under the keys of a structured reply."""
        body: dict[str, Any] = {
            "location": parent,
            f"{request.metric}_input": {"metric_spec": request.spec, "instance": _instance(request, uris)},
        }
        if request.autorater is not None:
            body["autorater_config"] = {"autorater_model": model, **request.autorater}
        message = EvaluateInstancesRequest.from_json(json.dumps(body))
        with self._clients.client() as client:
            response = client.evaluate_instances(message, retry=None, timeout=self._timeout)
        result = _plain(response).get(to_camel(f"{request.metric}_result"), {})
        verdict = {key: result[key] for key in ("explanation", "score", "confidence") if key in result}
        if result.get("pairwiseChoice", _NO_CHOICE) != _NO_CHOICE:
            verdict["selection"] = result["pairwiseChoice"]
        return verdict

    def generate_rubrics(self, request: RubricGeneration, parent: str) -> dict[str, Any]:
        message = GenerateInstanceRubricsRequest(
            location=parent,
            contents=[{"role": "user", "parts": [{"text": request.sample}]}],
            predefined_rubric_generation_spec={"metric_spec_name": request.recipe},
        )
        with self._clients.client() as client:
            response = client.generate_instance_rubrics(message, retry=None, timeout=self._timeout)
        return {"criteria": list(map(_criterion, _plain(response).get("generatedRubrics", ())))}


def _plain(response: Any) -> dict[str, Any]:
    """Unlike the message's attributes, this leaves out an absent score, and reads a float32 0.95 as 0.95."""
    plain: dict[str, Any] = MessageToDict(type(response).pb(response))
    return plain


def _instance(request: Evaluation, uris: Mapping[str, str]) -> Mapping[str, Any]:
    if request.autorater is None:
        return request.values
    if not request.media:
        return {"json_instance": json.dumps(request.values, ensure_ascii=False)}
    # Gemini refuses an empty text part.
    parts = {
        name: file_part(value, uris[value.name]) if isinstance(value, Media) else {"text": value or " "}
        for name, value in request.values.items()
    }
    values = {name: {"contents": [{"role": "user", "parts": [part]}]} for name, part in parts.items()}
    return {"content_map_instance": {"values": values}}


def _criterion(rubric: Mapping[str, Any]) -> dict[str, str]:
    description = rubric.get("content", {}).get("property", {}).get("description", "")
    return {"criterion": description, "type": rubric.get("type", ""), "importance": rubric.get("importance", "")}

"""generateContent, through google-genai. `generate` blocks."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx
from google import genai
from pydantic import ValidationError

from mizan_action.judges.google.content import read_response, request_body
from mizan_action.judges.protocol import BadReply, Chat, JudgeError, Reply
from mizan_action.support import limits
from mizan_action.support.redaction import redacted


class Generator:
    """One client serves every thread. It retries nothing, because it is given no `retry_options`."""

    def __init__(self, url: str, timeout: float, secrets: Collection[str], **sign_in: Any) -> None:
        self._secrets = secrets
        # The SDK's own client would queue calls past 100, and follow a redirect with the key.
        self._http = httpx.Client(
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            event_hooks={"response": [_let_go_of_request]},
        )
        options = genai.types.HttpOptions(base_url=url, timeout=max(round(timeout * 1000), 1), httpx_client=self._http)
        self._client = genai.Client(http_options=options, **sign_in)

    def generate(self, model: str, chat: Chat, uris: Mapping[str, str]) -> Reply:
        body = request_body(chat, uris)
        try:
            config = genai.types.GenerateContentConfig(
                **body.get("generationConfig", {}),
                **{key: value for key, value in body.items() if key not in ("contents", "generationConfig")},
                automatic_function_calling=genai.types.AutomaticFunctionCallingConfig(disable=True),
                should_return_http_response=True,
            )
        except ValidationError as error:
            fault = error.errors()[0]
            raise JudgeError(f"Gemini cannot take this {fault['loc'][0]}: {fault['msg']}. Correct it.") from None
        with as_connection_errors():
            answer = self._client.models.generate_content(model=model, contents=body["contents"], config=config)
        text = (answer.sdk_http_response and answer.sdk_http_response.body) or ""
        if len(text) > limits.REPLY_BYTES:
            raise BadReply(f"The reply is longer than {limits.REPLY_BYTES // limits.MIB} MiB.")
        return read_response(json.loads(redacted(text, tuple(self._secrets))), chat)

    def close(self) -> None:
        self._http.close()


@contextmanager
def as_connection_errors() -> Iterator[None]:
    try:
        yield
    except httpx.TransportError as error:
        raise ConnectionError from error


def _let_go_of_request(response: httpx.Response) -> None:
    """A response and its stream form a cycle, which would keep the request's inline media until a full collection."""
    response.read()
    response.stream = httpx.ByteStream(b"")

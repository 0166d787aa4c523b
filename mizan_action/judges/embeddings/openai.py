"""Embedding model `openai:<id>`: any server that speaks OpenAI's embeddings."""

import json
from typing import Any

from mizan_action.judges.embeddings.base import Embedder, packed
from mizan_action.judges.http import JsonPoster, judge_timeout, public_url, status_error, url_fault
from mizan_action.judges.openai import DEFAULT_BASE_URL
from mizan_action.judges.protocol import BadReply, Reply, Request, Unusable
from mizan_action.support.redaction import redacted, url_secrets
from mizan_action.support.settings import Settings
from mizan_action.support.text import one_line


class OpenAIEmbedder(Embedder):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name)
        self._model, self._key = name.partition(":")[2].strip(), settings.variable("OPENAI_API_KEY")
        address, mark, query = (settings.variable("OPENAI_BASE_URL") or DEFAULT_BASE_URL).partition("?")
        self._url = f"{address.rstrip('/')}/embeddings{mark}{query}"
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._poster = JsonPoster(self._url, headers, judge_timeout(settings), "OPENAI_BASE_URL")

    def key_material(self, request: Request) -> Any:
        endpoint = "" if url_fault(self._url, "") else public_url(self._url)
        return ["embedding", endpoint, self._model, self.as_chat(request).prompt]

    def missing_credentials(self) -> str:
        return "" if self._key else "OPENAI_API_KEY is not set"

    async def ask(self, request: Request) -> Reply:
        if self._url.startswith(DEFAULT_BASE_URL) and not self._key:
            raise Unusable(f"{self.name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server that takes no key.")
        answer = await self._poster.post({"model": self._model, "input": self.as_chat(request).prompt})
        if answer.status == 200:
            return _reply(answer.text)
        said = one_line(redacted(answer.text, [self._key, *url_secrets(self._url)]), 300)
        if answer.status in (401, 403, 404):
            fix = "Check the model's id, OPENAI_API_KEY and OPENAI_BASE_URL."
            raise Unusable(f"{self.name} answered {answer.status}: {said} {fix}")
        raise status_error(self.name, answer.status, said, answer.retry_after)

    async def close(self) -> None:
        await self._poster.close()


def _reply(text: str) -> Reply:
    try:
        body = json.loads(text)
        tokens = (body.get("usage") or {}).get("prompt_tokens")
        vector = packed(body["data"][0]["embedding"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadReply("The server's answer is not an embedding. Check OPENAI_BASE_URL.") from None
    return Reply(vector, tokens if isinstance(tokens, int) else None, 0, str(body.get("model") or ""))

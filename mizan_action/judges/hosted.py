"""What the judges share that post a chat to a service: the call, its fall-backs, and the meaning of a refusal."""

import base64
import json
import logging
import re
import time
from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import Any, ClassVar

from mizan_action.judges.cut_prompts import require_read_whole
from mizan_action.judges.endpoint import Endpoint
from mizan_action.judges.http import HttpResponse, JsonPoster, judge_timeout, status_error
from mizan_action.judges.media import Media
from mizan_action.judges.protocol import Chat, Judge, JudgeError, Reply, Request, Transient, Unusable
from mizan_action.judges.service_errors import error_detail
from mizan_action.support import limits
from mizan_action.support.redaction import redacted, redacted_answer
from mizan_action.support.settings import Settings
from mizan_action.support.text import one_line

log = logging.getLogger("mizan")

NO_FORMAT = "none"
_ABOUT_FORMAT = re.compile(
    r"(response|output).?(format|config)|json.?(schema|object|mode)|structured.output|grammar|guided", re.IGNORECASE
)
_FLAGGED = re.compile(r"flagged|moderation|guardrail|content.?(filter|policy)", re.IGNORECASE)


class HostedJudge(Judge):
    takes_tools = takes_params = True
    api: ClassVar[str]
    """Names the form of its requests in the cache key."""
    formats: ClassVar[tuple[str, ...]] = ("json_schema", NO_FORMAT)
    """Ways to ask for JSON, tried in this order. The prompt asks for the same under each, so they share a cache key."""
    fixed_keys: ClassVar[tuple[str, ...]]
    """No `params` may set these, which would change what model answers what, or the form of the answer."""

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        super().__init__(name)
        self.model = model
        self.endpoint = endpoint = self.locate(settings)
        self.max_concurrency = endpoint.concurrency
        self.secrets = endpoint.secrets
        self.timeout = judge_timeout(settings)
        self.poster = JsonPoster(endpoint.url, endpoint.headers, self.timeout, endpoint.url_variable, endpoint.shown)
        self.takes_temperature = self.may_take_temperature()
        self._refused_formats: dict[str, int] = {}
        """How many of the formats the server has refused, by schema."""
        self._told_of_temperature = False

    @abstractmethod
    def locate(self, settings: Settings) -> Endpoint: ...

    @abstractmethod
    def body(self, chat: Chat, form: str, *, coldest: bool) -> dict[str, Any]:
        """`form` is one of `formats`. With `coldest`, the temperature is 0."""

    @abstractmethod
    def read(self, body: Any, chat: Chat) -> Reply:
        """Reads a 200. Raises `BadReply` for an unfinished answer, and Python's own errors for a wrong shape."""

    def may_take_temperature(self) -> bool:
        return True

    def key_material(self, request: Request) -> Any:
        return [self.api, self.endpoint.shown, self.model, request.content()]

    def missing_credentials(self) -> str:
        if not self.endpoint.url:
            return f"{self.endpoint.url_variable} is not set"
        return "" if self.endpoint.key else f"{self.endpoint.key_variable} is not set"

    def check_reply(self, request: Request, reply: Reply) -> None:
        require_read_whole(self.as_chat(request), reply)

    async def prepare(self) -> None:
        """Called before each call, and not timed."""
        if self.endpoint.lack:
            raise Unusable(f"{self.name} needs {self.endpoint.lack}.")

    async def post(self, body: dict[str, Any]) -> HttpResponse:
        try:
            return await self.poster.post(body)
        except Transient as error:
            fix = f"Check that the server is running, and {self.endpoint.url_variable}."
            fix = "MIZAN_JUDGE_TIMEOUT sets how long to wait." if error.timed_out else fix
            raise Transient(f"{error} {fix}", timed_out=error.timed_out) from None

    async def confirm(self, sent: dict[str, Any], received: Any, reply: Reply) -> None:
        """Raises `JudgeError` if the server can tell that the reply is not to be trusted."""

    async def ask(self, request: Request) -> Reply:
        chat = self.as_chat(request)
        if name := next((name for name in self.fixed_keys if name in chat.params), None):
            raise JudgeError(f"'{name}' cannot be set in params. Remove it.")
        await self.prepare()
        async with self.endpoint.slot():
            body, answer, seconds = await self._accepted(chat)
            text = redacted_answer(answer.text, self.secrets)
            try:
                received = json.loads(text)
                reply = self.read(received, chat)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                shown = one_line(redacted(text, self.secrets), 200)
                raise Transient(f"The server's answer is not a chat completion: {shown}") from None
            await self.confirm(body, received, reply)
        self.check_reply(chat, reply)
        return reply._replace(latency=seconds)

    async def _accepted(self, chat: Chat) -> tuple[dict[str, Any], HttpResponse, float]:
        """Gives up what the server refuses, until it answers. What the user gave in `params` is never taken back."""
        wants_coldest = chat.sample == 0 and "temperature" not in chat.params
        wants_format = chat.schema is not None and "response_format" not in chat.params
        while True:
            refusals = self._refused_formats.get(repr(chat.schema), 0) if self._refused_formats else 0
            form = self.formats[refusals] if wants_format else NO_FORMAT
            coldest = wants_coldest and self.takes_temperature
            body, started = self.body(chat, form, coldest=coldest), time.perf_counter()
            answer = await self.post(body)
            if answer.status == 200:
                if wants_coldest and not coldest and not self._told_of_temperature:
                    self._told_of_temperature = True
                    message = "%s takes no temperature, so its verdicts and answers may vary when it is asked again"
                    log.warning(message, self.name, extra={"once": True})
                return body, answer, time.perf_counter() - started
            refused = answer.status in (400, 422, 500, 501)
            if refused and coldest and "temperature" in answer.text:
                self.takes_temperature = False
            elif refused and form != NO_FORMAT and _ABOUT_FORMAT.search(answer.text):
                self._refused_formats[repr(chat.schema)] = refusals + 1
            else:
                detail = error_detail(redacted(answer.text, self.secrets))
                raise self.error(answer.status, detail, answer.retry_after)

    def error(self, status: int, detail: str, retry_after: float | None = None) -> JudgeError:
        endpoint = self.endpoint
        said = f"{self.name}{endpoint.shown and f' at {endpoint.shown}'} answered {status}: {detail}"
        if status == 403 and _FLAGGED.search(detail):
            return JudgeError(said)
        if status in (401, 403):
            return Unusable(f"{said} {self.key_fix()}")
        if status in (404, 405, 410) or 300 <= status < 400:
            return Unusable(f"{said} {self.model_fix()}")
        return status_error(self.name, status, detail, retry_after)

    def key_fix(self) -> str:
        return f"{'Check' if self.endpoint.key else 'Set'} {self.endpoint.key_variable}."

    def model_fix(self) -> str:
        return f"Check the model's id, and {self.endpoint.url_variable}."

    def encoded(self, chat: Chat, takes: Collection[str], said: str) -> Iterator[tuple[Media, str]]:
        """Each file in base 64. `takes` has kinds such as "image" and MIME types, and `said` is that in words."""
        if sum(media.size for media in chat.media) > limits.INLINE_MEDIA_BYTES:
            most = limits.INLINE_MEDIA_BYTES // limits.MIB
            raise JudgeError(f"The case's media exceed {most} MiB. Use smaller files.")
        for media in chat.media:
            if media.is_remote or not (media.kind in takes or media.mime_type in takes):
                raise JudgeError(
                    f"{self.name} takes local {said}, not '{media.shown_as}' ({media.mime_type}). Use a Gemini judge."
                )
            yield media, base64.b64encode(media.read()).decode()

    async def close(self) -> None:
        await self.poster.close()

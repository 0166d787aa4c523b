"""A target that is a deployment: each case is posted to its URL."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, cast

from mizan_action.calls.caller import timed
from mizan_action.judges.http import JsonPoster, status_error
from mizan_action.judges.pacing import Pacer
from mizan_action.judges.protocol import BadReply, JudgeError, Reply
from mizan_action.judges.streams import joined
from mizan_action.manifests.base import Model
from mizan_action.manifests.effects import Hashed, Loosens
from mizan_action.support import limits
from mizan_action.support.findings import Finding
from mizan_action.support.redaction import redacted, url_secrets
from mizan_action.support.text import one_line
from mizan_action.targets.base import Side, TargetError, TargetKind
from mizan_action.targets.called import CalledTarget
from mizan_action.validation.checked_set import CheckedSet

_URL_VARIABLE = re.compile(r"MIZAN_TARGET_[A-Za-z0-9_]+")


class HttpKeys(Model):
    http: Annotated[str, Hashed.YES, Loosens.NEVER] = ""
    """A variable named MIZAN_TARGET_* that holds the URL to post each case to."""
    base_http: Annotated[str, Hashed.YES, Loosens.BY_RULE] = ""
    """The same, for the base's deployment."""


class HttpTarget(CalledTarget, TargetKind):
    added_keys = HttpKeys
    key = "http"
    is_cached = False  # What is deployed can change unseen.

    @classmethod
    def faults(cls, checked: CheckedSet, spec: HttpKeys, *, has_kind: bool) -> Iterator[Finding]:
        if spec.base_http and not spec.http and checked.is_sound("target"):
            yield checked.at("target", "baseHttp").error("target", "Only an http target has baseHttp.", "Remove it.")
        # These values are never repeated in a message, since a URL may hold a secret.
        for key, name in (("http", spec.http), ("baseHttp", spec.base_http)):
            if name and not _URL_VARIABLE.fullmatch(name):
                message = f"{key} must name a MIZAN_TARGET_* variable."
                fix = "Put the URL in a variable such as MIZAN_TARGET_URL, and write that name here."
                yield checked.at("target", key).error("target-variable", message, fix)

    @classmethod
    def why_not_compared(cls, head: HttpKeys | None) -> str:
        return "" if head and head.base_http else "its answers come from a URL, and no baseHttp names the base's."

    @classmethod
    def loosenings(cls, before: HttpKeys, after: HttpKeys) -> Iterator[str]:
        if before.base_http and not after.base_http:
            yield "target.baseHttp was removed, so answers are no longer compared."

    def __init__(self, side: Side) -> None:
        super().__init__(side)
        keys = cast(HttpKeys, side.head.evalset.value.spec.target)
        self._variable = keys.http if side.plan is side.head else keys.base_http
        self._url = side.judges.settings.variable(self._variable)
        self._poster = JsonPoster(self._url, {}, self.spec.timeout, self._variable)
        self._pacer = Pacer(self.spec.concurrency)

    def missing_credentials(self) -> str:
        return "" if self._url else f"{self._variable} is not set"

    async def call(self, question: dict[str, Any]) -> Reply:
        if not self._url:
            raise TargetError(f"{self._variable} is not set. Set it to the URL that answers the cases.")
        try:
            return await self._pacer.call(lambda: self._post(question))
        except JudgeError as error:
            raise TargetError(str(error)) from None

    async def _post(self, question: dict[str, Any]) -> Reply:
        try:
            answer, seconds = await timed(self._poster.post(question))
        except JudgeError as error:
            raise JudgeError(str(error)) from None  # Not retried: a slow or absent deployment is a result.
        secrets = [self._url, *url_secrets(self._url)]
        if not 200 <= answer.status < 300:
            said = one_line(redacted(answer.text, secrets), 500)
            if answer.status == 429:
                raise status_error("The target", answer.status, said, answer.retry_after)
            raise JudgeError(f"The target answered {answer.status}: {said}")
        try:
            # A secret may be split between two events, or be quoted from one in an error.
            text = redacted(joined(redacted(answer.exact_text(), secrets), answer.headers), secrets)
        except BadReply as error:
            raise JudgeError(f"The target's answer cannot be read. {error}") from None
        if answer.status == 204 or (text.strip() == "null" and "json" in answer.headers.get("Content-Type", "")):
            raise JudgeError(f"The target answered {answer.status} with null or no content. Have it send its answer.")
        if len(text.encode()) > limits.FIELD_BYTES:
            raise JudgeError(f"The target's answer is longer than {limits.FIELD_BYTES // limits.MIB} MiB.")
        return Reply(text, latency=seconds)

    async def close(self) -> None:
        await self._poster.close()

"""Making a blocking call through a Google library in a thread, and turning its failure into a `JudgeError`."""

import json
import re
import ssl
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from mizan_action.judges.http import retry_after_in
from mizan_action.judges.protocol import BadReply, JudgeError, Transient, Unusable
from mizan_action.judges.threads import in_daemon_thread
from mizan_action.support.network import TRUST_FIX
from mizan_action.support.redaction import redacted
from mizan_action.support.text import one_line

T = TypeVar("T")


class Refusal(JudgeError):
    """Google answered with an error status. What that means depends on what was asked."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        self.status = status
        self.detail, delay = _read_error(body)
        self.retry_after = retry_after_in(headers) or delay
        super().__init__(f"{status}: {self.detail}")


async def call(work: Callable[[], T], url: str, secrets: Collection[str]) -> T:
    """Raises a `JudgeError` whose message shows none of `secrets`, which may grow while the call is made."""
    try:
        return await in_daemon_thread(work)
    except JudgeError:
        raise
    except Exception as error:
        raise _judge_error(error, url, tuple(secrets)) from None


def _judge_error(error: Exception, url: str, secrets: tuple[str, ...]) -> JudgeError:
    # The libraries have different exceptions, but each keeps the HTTP response, or the socket's fault as a cause.
    response = getattr(error, "response", None)
    if response is not None:
        return Refusal(response.status_code, redacted(response.text, secrets), response.headers)
    causes: list[BaseException] = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return Unusable(f"The certificate of {url} cannot be verified. {TRUST_FIX}")
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return Transient(f"No answer from {url} in time. MIZAN_JUDGE_TIMEOUT sets how long to wait.", timed_out=True)
    if faults := [cause for cause in causes if isinstance(cause, OSError)]:
        return Transient(f"The connection to {url} failed: {faults[-1].strerror or type(error).__name__}.")
    detail = one_line(redacted(str(error), secrets), 200)
    return BadReply(f"The call to {url} failed ({type(error).__name__}): {detail}")


def _read_error(body: str) -> tuple[str, float | None]:
    """The message, with the names of the quotas that are spent, and the seconds to wait."""
    try:
        error = json.loads(body)["error"]
        details: list[dict[str, Any]] = error.get("details", [])
        names = [fault.get("quotaId") for detail in details for fault in detail.get("violations", ())]
        names = list(filter(None, [*names, *(detail.get("reason") for detail in details)]))
        delays = [re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)s", detail.get("retryDelay", "")) for detail in details]
        message = one_line(error["message"], 260) + (f" ({one_line(', '.join(names), 200)})" if names else "")
        return message, next((float(delay[1]) for delay in delays if delay), None)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return one_line(body, 260), None

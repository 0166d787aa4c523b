"""Posting JSON over aiohttp, with limits on time and size, and faults sorted by whether to try again."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import to_json

from mizan_action.judges.protocol import BadReply, JudgeError, Refused, Transient, Unusable
from mizan_action.support import limits
from mizan_action.support.errors import UsageError
from mizan_action.support.network import TRUST_FIX, proxy_for
from mizan_action.support.settings import Settings
from mizan_action.support.text import one_line

if TYPE_CHECKING:
    import aiohttp

_RETRIED_STATUSES = frozenset({408, 409, 500, 502, 503, 504, 520, 522, 524, 529})
_SPENT_QUOTA = re.compile(r"per[ _-]?day|daily|\b[RT]PD\b", re.IGNORECASE)
_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(usage|spend|hard)_limit_(exceeded|reached)"
    r"|organization_on_hold|Your credit balance is too low|You have reached your specified"
)
_TOO_LARGE = re.compile(r"request too large", re.IGNORECASE)
_ABOUT_THE_CASE = re.compile(
    r"context.(length|size|window)|too long|image|audio|media|filter|flagged|policy|blank|empty", re.IGNORECASE
)
_LONGEST_WAIT = 600


class HttpResponse(NamedTuple):
    status: int
    content: bytes
    charset: str
    headers: Mapping[str, str]
    retry_after: float | None

    def exact_text(self) -> str:
        """Raises `BadReply` if the body is not text in its charset."""
        try:
            return self.content.decode(self.charset).removeprefix("\ufeff")
        except (LookupError, ValueError):
            raise BadReply(
                f"The reply is not text in the charset '{one_line(self.charset, 40)}'. "
                "Have the server send UTF-8, or name the right charset in Content-Type."
            ) from None

    @property
    def text(self) -> str:
        """The body as text at any cost, for a message or a verdict in which a wrong character does no harm."""
        try:
            return self.exact_text()
        except BadReply:
            return self.content.decode(errors="replace")


def judge_timeout(settings: Settings) -> float:
    text = settings["judge-timeout"]
    if not re.fullmatch(r"[0-9]*\.?[0-9]+s?", text) or not float(text.rstrip("s")):
        raise UsageError(f"MIZAN_JUDGE_TIMEOUT is '{text}'. Give a number of seconds, such as 120.")
    return float(text.rstrip("s"))


def url_fault(url: str, variable: str) -> str:
    """Why the URL cannot be called, or nothing. It may hold a secret, and is not shown."""
    if not url.lower().startswith(("http:", "https:")):
        return f"{variable} must start with http:// or https://."
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and url.encode():
            return ""
    return f"{variable} is not a URL: its host or port is malformed. Write it as in http://localhost:8000/v1."


def public_url(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def status_error(who: str, status: int, detail: str, retry_after: float | None = None) -> JudgeError:
    """The error for a status that means the same on every service."""
    message = f"{who} answered {status}: {detail}"
    if status == 402 or _NO_MONEY.search(detail):
        fix = "Add credit or raise the account's limit, and run again: what was judged is in the cache."
        return Unusable(f"The quota is spent. {message} {fix}")
    if status == 429 and _TOO_LARGE.search(detail):
        return JudgeError(f"{message} Shorten the case, or ask for a higher rate limit.")
    if status == 429 and (_SPENT_QUOTA.search(detail) or (retry_after or 0) > _LONGEST_WAIT):
        return Unusable(f"The quota is spent. {message} Run again when it resets: what was judged is in the cache.")
    if status == 429 or status in _RETRIED_STATUSES:
        return Transient(message, retry_after=retry_after and min(retry_after, _LONGEST_WAIT), throttled=status == 429)
    return Refused(message) if status in (400, 422) and not _ABOUT_THE_CASE.search(detail) else JudgeError(message)


def retry_after_in(headers: Mapping[str, str]) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", milliseconds := headers.get("Retry-After-Ms", "")):
        return float(milliseconds) / 1000
    value = headers.get("Retry-After", "").strip()
    try:
        return float(value) if value[:1].isdigit() else max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return None


class JsonPoster:
    """Posts to one URL. Redirects are not followed, so the headers reach no other host."""

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        timeout: float,
        variable: str,
        shown_as: str = "",
        *,
        direct: bool = False,
    ) -> None:
        """`direct` is for a server on this machine, which a proxy could not reach."""
        self._direct = direct
        self._url = url
        self._variable = variable
        self._shown_as = shown_as or f"the URL in {variable}"
        self._headers = {"Content-Type": "application/json", **headers}
        self._timeout = timeout
        self._session: aiohttp.ClientSession | None = None

    def _open(self) -> "aiohttp.ClientSession":
        import aiohttp

        if fault := url_fault(self._url, self._variable):
            raise Unusable(fault)
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=self._headers,
            # Once: aiohttp's own trust_env looks it up for every call, in a thread.
            proxy=None if self._direct else proxy_for(self._url),
            timeout=aiohttp.ClientTimeout(total=self._timeout),
        )

    async def post(self, body: Any, headers: Mapping[str, str] | None = None) -> HttpResponse:
        return await self._send("POST", self._url, to_json(body), headers)

    async def beside(self, old: str, new: str, body: Any = None) -> HttpResponse:
        """Calls the same server, with `new` in place of the path's end from `old` on. With no body it is a GET."""
        parts = urlsplit(self._url)
        url = parts._replace(path=parts.path.rpartition(old)[0] + new).geturl()
        return await (self._send("GET", url, None) if body is None else self._send("POST", url, to_json(body)))

    async def _send(
        self, method: str, url: str, data: bytes | None, headers: Mapping[str, str] | None = None
    ) -> HttpResponse:
        import aiohttp

        self._session = self._session or self._open()
        try:
            async with self._session.request(
                method, url, data=data, headers=headers, allow_redirects=False
            ) as response:
                content = bytearray()
                while chunk := await response.content.readany():
                    content += chunk
                    if len(content) > limits.REPLY_BYTES:
                        raise BadReply(f"The reply is longer than {limits.REPLY_BYTES // limits.MIB} MiB.")
                retry_after = None if response.status == 200 else retry_after_in(response.headers)
                return HttpResponse(
                    response.status, bytes(content), response.charset or "utf-8", response.headers, retry_after
                )
        except TimeoutError:
            raise Transient(f"No answer from {self._shown_as} within {self._timeout:g} s.", timed_out=True) from None
        except aiohttp.ClientConnectorCertificateError:
            raise Unusable(f"The certificate of {self._shown_as} cannot be verified. {TRUST_FIX}") from None
        except (aiohttp.ClientSSLError, ValueError) as error:
            fix = "Check the URL, the key and the server's certificate."
            raise Unusable(f"Cannot call {self._shown_as} ({type(error).__name__}). {fix}") from None
        except (aiohttp.ClientError, OSError) as error:
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise Transient(f"The connection to {self._shown_as} failed: {reason}.") from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

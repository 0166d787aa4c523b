"""Application Default Credentials, shared by every thread and client of a run."""

import threading
from typing import Any
from urllib.parse import parse_qsl

import google.auth
import requests
from google.auth.credentials import Credentials, with_scopes_if_required
from google.auth.exceptions import TransportError
from google.auth.transport.requests import Request

from mizan_action.judges.google.advice import SIGN_IN
from mizan_action.judges.protocol import JudgeError, Transient, Unusable
from mizan_action.support.network import authorities_file
from mizan_action.support.redaction import redacted
from mizan_action.support.text import one_line

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_SECRET_FIELDS = ("subject_token", "refresh_token", "client_secret", "assertion")


def find_credentials(secrets: set[str]) -> "SharedCredentials | str":
    """The credentials, or why there are none."""
    try:
        # Asked without scopes, google-auth does not go on to look up a project that we already know.
        found, _ = google.auth.default()
    except Exception as error:
        reason = "none were found" if "were not found" in str(error) else one_line(str(error), 250).rstrip(".")
        return f"Vertex AI needs Google credentials, but {reason}. {SIGN_IN}"
    return SharedCredentials(with_scopes_if_required(found, _SCOPES), secrets)


class SharedCredentials(Credentials):
    """Refreshes once for all the calls that wait, and notes each token so that no message shows one."""

    def __init__(self, source: Any, secrets: set[str]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._source = source
        self._secrets = secrets
        self._lock = threading.Lock()
        self._refreshes = 0
        self._failure: JudgeError | None = None
        self._last_status = 0
        self._session = requests.Session()
        self._session.verify = authorities_file() or True
        self._session.hooks["response"].append(self._note)

    @property
    def quota_project_id(self) -> Any:
        return self._source.quota_project_id

    def refresh(self, request: Any) -> None:
        seen = self._refreshes
        with self._lock:
            if self._refreshes == seen:
                self._failure = self._fetch_token()
                self._refreshes += 1
            if self._failure:
                raise self._failure.with_traceback(None)

    def _fetch_token(self) -> JudgeError | None:
        self._last_status = 0
        try:
            self._source.refresh(Request(self._session))
        except Exception as error:
            said = f"Google sign-in failed: {one_line(redacted(str(error), tuple(self._secrets)), 300)}"
            passing = isinstance(error, TransportError) or self._last_status == 429 or self._last_status >= 500
            return Transient(said) if passing else Unusable(f"{said} {SIGN_IN}")
        self._secrets.add(self._source.token)
        self.token, self.expiry = self._source.token, self._source.expiry
        return None

    def _note(self, response: requests.Response, **_: Any) -> None:
        self._last_status, sent = response.status_code, response.request
        form = sent.body.decode(errors="replace") if isinstance(sent.body, bytes) else str(sent.body)
        self._secrets.update(value for name, value in parse_qsl(form) if name in _SECRET_FIELDS)
        self._secrets.add(str(sent.headers.get("Authorization", "")).rpartition(" ")[2])

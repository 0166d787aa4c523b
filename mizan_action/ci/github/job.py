"""The job that we run in: its event, and the files through which it takes outputs and a summary."""

import logging
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from mizan_action.ci.github.api import Api
from mizan_action.ci.github.payloads import Event
from mizan_action.support.errors import UsageError

SUMMARY_BYTES = 1_000_000

_CREDENTIAL_HELPER = '!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f'


@dataclass(frozen=True)
class Job:
    event_name: str
    event: Event
    repository: str
    commit: str
    actor: str
    run_id: str
    attempt: int
    ref: str
    server_url: str
    workflow_file: str
    api: Api = field(repr=False)

    @property
    def is_on_default_branch(self) -> bool:
        default = self.event.repository.default_branch
        return self.event_name == "schedule" or (self.ref or self.event.ref) == f"refs/heads/{default}"

    def run_url(self, run_id: int | None = None) -> str:
        """The page with a run's summary and artifacts; by default, this run's."""
        number = run_id or self.run_id
        return f"{self.server_url}/{self.repository}/actions/runs/{number}" if number else ""

    @contextmanager
    def git_credentials(self) -> Iterator[None]:
        """Let git fetch from this repository, and no other, where the checkout kept no credentials."""
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        keys = [f"credential.{self.server_url}/{self.repository}{suffix}.helper" for suffix in ("", ".git")]
        # The empty value drops the machine's own helpers, which would store the token.
        entries = [(key, value) for key in keys for value in ("", _CREDENTIAL_HELPER)]
        before = dict(os.environ)
        if os.environ.get("GITHUB_TOKEN"):
            os.environ["GIT_CONFIG_COUNT"] = str(first + len(entries))
            for index, (key, value) in enumerate(entries, first):
                os.environ.update({f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value})
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def current_job() -> Job:
    if not (event_name := os.environ.get("GITHUB_EVENT_NAME")):
        raise UsageError("GITHUB_EVENT_NAME is not set: `mizan ci` runs in GitHub Actions. Elsewhere, use `mizan run`.")
    repository = os.environ.get("GITHUB_REPOSITORY", "")
    api_url = os.environ.get("GITHUB_API_URL") or "https://api.github.com"
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").removeprefix(f"{repository}/").partition("@")[0]
    return Job(
        event_name=event_name,
        event=_read_event(os.environ.get("GITHUB_EVENT_PATH", "")),
        repository=repository,
        commit=os.environ.get("GITHUB_SHA", ""),
        actor=os.environ.get("GITHUB_ACTOR", ""),
        run_id=os.environ.get("GITHUB_RUN_ID", ""),
        attempt=int(attempt) if (attempt := os.environ.get("GITHUB_RUN_ATTEMPT", "")).isdecimal() else 1,
        ref=os.environ.get("GITHUB_REF", ""),
        server_url=os.environ.get("GITHUB_SERVER_URL") or "https://github.com",
        workflow_file=workflow or ".github",
        api=Api(api_url, repository, os.environ.get("GITHUB_TOKEN", "").strip()),
    )


def _read_event(path: str) -> Event:
    try:
        return Event.model_validate_json(Path(path).read_bytes()) if path else Event()
    except OSError as error:
        raise UsageError(f"Cannot read GITHUB_EVENT_PATH, {path}: {error.strerror}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{path} is not a GitHub event: {'.'.join(map(str, fault['loc']))} {fault['msg']}.") from None


def set_outputs(outputs: Mapping[str, str]) -> None:
    delimiter = uuid.uuid4().hex
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{delimiter}\n{value}\n{delimiter}\n" for name, value in outputs.items()))


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def _append(variable: str, text: str) -> None:
    if not (path := os.environ.get(variable)):
        return
    try:
        with Path(path).open("ab") as stream:
            stream.write(text.encode(errors="replace"))
    except OSError as error:
        logging.getLogger("mizan").warning("Cannot write %s: %s.", variable, error.strerror)

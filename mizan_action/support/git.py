"""Running git: under a time limit, never prompting, and never repeating a credential."""

import io
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mizan_action.support.errors import MizanError
from mizan_action.support.redaction import without_logins
from mizan_action.support.text import one_line

TIME_LIMIT_SECONDS = 300.0

_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}


class GitError(MizanError):
    """git is missing, failed or took too long. The message is git's own, without credentials."""


def git(folder: Path, *arguments: str, timeout: float | None = None, env: Mapping[str, str] | None = None) -> str:
    """What git prints when run in `folder`, less the final newline."""
    return os.fsdecode(git_bytes(folder, *arguments, timeout=timeout, env=env)).removesuffix("\n")


def try_git(folder: Path, *arguments: str) -> str:
    """Like `git`, for a question that may have no answer. It gives the empty string if git fails."""
    with suppress(GitError):
        return git(folder, *arguments)
    return ""


def read_objects(run_git: Callable[..., bytes], ids: Sequence[str]) -> list[bytes]:
    """The content of each object, read with a single call of `run_git`, which is `git_bytes` for one repository."""
    request = "".join(f"{each}\n" for each in ids).encode()
    reply, contents = io.BytesIO(run_git("cat-file", "--batch", stdin=request) if ids else b""), []
    for each in ids:
        if not (size := reply.readline().split()[-1]).isdigit():
            raise GitError(f"The repository lacks the object {each}.")
        contents.append(reply.read(int(size) + 1)[:-1])
    return contents


def git_bytes(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
) -> bytes:
    try:
        from git import Git
    except ImportError:
        raise GitError("git is not installed, or is not on PATH.") from None

    timeout = timeout or TIME_LIMIT_SECONDS
    command = [Git.GIT_PYTHON_GIT_EXECUTABLE, *_trust_in_workspace(folder), "-C", str(folder), *arguments]
    # In a session of its own, ssh has no terminal to prompt on, and git can be ended with all its helpers.
    running = Git().execute(
        command, subprocess.PIPE, as_process=True, env={**_NO_PROMPTS, **(env or {})}, start_new_session=True
    )
    process = running.proc
    assert process is not None
    try:
        output, complaint = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired:
        raise GitError(f"git did not finish within {timeout:g} seconds.") from None
    finally:
        if process.returncode is None and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if process.returncode:
        reason = without_logins(complaint.decode(errors="replace")).replace("fatal: ", "")
        raise GitError(one_line(reason, 500) or f"git exited with status {process.returncode}.")
    return bytes(output)


def _trust_in_workspace(folder: Path) -> list[str]:
    """In a container job the checkout belongs to another user than root, and git refuses it for that."""
    if not (workspace := os.environ.get("GITHUB_WORKSPACE")):
        return []
    place, top = folder.resolve(), Path(workspace).resolve()
    inside = [each for each in (place, *place.parents) if each.is_relative_to(top)]
    return [part for each in inside for part in ("-c", f"safe.directory={each.as_posix()}")]

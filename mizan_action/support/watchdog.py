"""A second process that ends our child processes and removes our folders if we are killed before we can.

This file is also the watchdog's program, so it imports only the standard library.
"""

import atexit
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

MARK_VARIABLE = "STARTED_BY_MIZAN"
"""Its value is inherited even by a process that has left its group, as a daemon does."""
_TRIES = 10

Resource = Literal["group", "mark", "folder"]


def guard(kind: Resource, name: str | int) -> None:
    _tell(True, kind, name)


def release(kind: Resource, name: str | int) -> None:
    _tell(False, kind, name)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="mizan-", ignore_cleanup_errors=True) as name:
        guard("folder", name)
        yield Path(name).resolve()
    if not Path(name).exists():
        release("folder", name)


def end_group(leader: int) -> None:
    with suppress(OSError):
        os.kill(leader, signal.SIGTERM) if sys.platform == "win32" else os.killpg(leader, signal.SIGKILL)


def end_marked(mark: str) -> None:
    """Ends the processes that have the mark, which only Linux shows. It looks again, since one may have forked."""
    for _ in range(_TRIES):
        if not (marked := list(_marked(f"{MARK_VARIABLE}={mark}\0".encode()))):
            return
        for process in marked:
            with suppress(OSError):
                end_group(os.getpgid(process))  # With any child that dropped its variables.
        time.sleep(0.01)


def _marked(variable: bytes) -> Iterator[int]:
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if variable in (folder / "environ").read_bytes():
                yield int(folder.name)


def _remove(folder: str) -> None:
    """Tries several times, since a process that is just ending may still write there."""
    for _ in range(_TRIES):
        shutil.rmtree(folder, ignore_errors=True)
        if not Path(folder).exists():
            return
        time.sleep(0.2)


def _tell(*message: object) -> None:
    with suppress(OSError):  # Without a watchdog, a run still tidies up after everything but SIGKILL.
        os.write(_pipe(), json.dumps(message).encode() + b"\n")


@cache
def _pipe() -> int:
    """Starts the watchdog and gives the pipe to it. The pipe closes however this process ends, which wakes it."""
    program, quiet = [sys.executable, "-I", "-S", __file__], subprocess.DEVNULL
    watchdog = subprocess.Popen(
        program, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd=os.sep, start_new_session=True
    )
    assert watchdog.stdin
    atexit.register(_dismiss, watchdog)
    return watchdog.stdin.fileno()


def _dismiss(watchdog: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):  # A fork of this process may still hold the pipe.
        watchdog.communicate(timeout=1)


def _keep_watch() -> None:
    guarded: dict[str, set[str]] = {"group": set(), "mark": set(), "folder": set()}
    for line in sys.stdin:
        wanted, kind, name = json.loads(line)
        (guarded[kind].add if wanted else guarded[kind].discard)(str(name))
    for leader in guarded["group"]:
        end_group(int(leader))
    for mark in guarded["mark"]:
        end_marked(mark)
    for folder in guarded["folder"]:
        _remove(folder)


if __name__ == "__main__":
    _keep_watch()

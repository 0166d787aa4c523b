"""A target that is a command: the case as JSON on stdin, the answer on stdout."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mizan_action import limits
from mizan_action.manifests.evalset import Target
from mizan_action.metrics.binding import Defaults
from mizan_action.redaction import named_like_secrets, redacted
from mizan_action.runner.targets.base import TargetError
from mizan_action.runner.targets.called import CalledAnswerer
from mizan_action.runner.targets.watched import watched_digest
from mizan_action.settings import Settings

SETUP_SECONDS = 1_800
_STDERR_SHOWN = 2_000
_PASSED_ON = frozenset(
    {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TERM", "TMPDIR", "TEMP", "TMP", "CI"}
    | {"VIRTUAL_ENV", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "XDG_CACHE_HOME"}
    | {"SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"}
)


class CommandAnswerer(CalledAnswerer):
    def __init__(self, spec: Target, root: Path, defaults: Defaults, settings: Settings, top: Path) -> None:
        super().__init__(spec, root, defaults)
        self._listed = {name: settings.variable(name) for name in spec.env}
        # Taken before any set-up or command can leave files behind.
        self._identity = [spec.model_dump(exclude_defaults=True), watched_digest(spec, root, top)]
        self._set_up: asyncio.Task[str] | None = None

    def key_material(self, question: dict[str, Any]) -> Any:
        return [self._identity, question]

    def missing_credentials(self) -> str:
        return next((f"{name} is not set" for name, value in self._listed.items() if not value), "")

    async def call(self, question: dict[str, Any]) -> str:
        if self.spec.setup:
            self._set_up = self._set_up or asyncio.create_task(self._run(self.spec.setup, None, SETUP_SECONDS))
            await self._set_up
        return await self._run(self.spec.command, json.dumps(question).encode() + b"\n", self.spec.timeout)

    def _environment(self) -> dict[str, str]:
        usual = {name: value for name, value in os.environ.items() if name in _PASSED_ON or name.startswith("LC_")}
        github_tokens = {os.environ.get(name) for name in ("GITHUB_TOKEN", "GH_TOKEN")}
        return usual | {name: value for name, value in self._listed.items() if value and value not in github_tokens}

    async def _run(self, command: Sequence[str], stdin: bytes | None, seconds: float) -> str:
        """With no `stdin` this is the set-up, whose output is no answer and has no limit."""
        who = f"The target's {'set-up' if stdin is None else 'command'} ({command[0]})"
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self.root,
                env=self._environment(),
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise TargetError(f"{who} cannot start: {getattr(error, 'strerror', None) or error}.") from None
        assert process.stdin and process.stdout and process.stderr
        stderr = bytearray()
        listening = asyncio.create_task(_keep_tail(process.stderr, stderr))
        try:
            async with asyncio.timeout(seconds):
                process.stdin.write(stdin or b"")
                process.stdin.close()
                output = await (_keep_tail(process.stdout, stderr) if stdin is None else _read_answer(process.stdout))
                await process.wait()
                await listening
            fault = f"exited with status {process.returncode}" if process.returncode else ""
        except TimeoutError:
            fault = f"did not finish within {seconds:g} s"
        except OverflowError:
            fault = f"printed more than {limits.FIELD_BYTES // limits.MIB} MiB"
        finally:
            await _end(process, listening)
        if fault:
            said = redacted(stderr.decode(errors="replace"), self._listed.values()).strip()[-_STDERR_SHOWN:]
            raise TargetError(f"{who} {fault}" + (f": {said}" if said else "."))
        return redacted(output.decode(errors="replace"), named_like_secrets(self._listed.items()))


async def _read_answer(stream: asyncio.StreamReader) -> bytearray:
    output = bytearray()
    while chunk := await stream.read(1 << 16):
        output += chunk
        if len(output) > limits.FIELD_BYTES:
            raise OverflowError
    return output


async def _keep_tail(stream: asyncio.StreamReader, tail: bytearray) -> bytearray:
    while chunk := await stream.read(1 << 16):
        tail[:] = (tail + chunk)[-8 * _STDERR_SHOWN :]
    return tail


async def _end(process: asyncio.subprocess.Process, listening: "asyncio.Task[bytearray]") -> None:
    """Stop a command that is still going, with everything that it started."""
    if process.returncode is None or not listening.done():
        with suppress(ProcessLookupError, PermissionError):
            process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
    listening.cancel()
    # Closing the pipes is what lets wait() return when their buffers are full.
    process._transport.close()  # type: ignore[attr-defined]
    await process.wait()

"""A target that is a command: the case as JSON on stdin, the answer on stdout."""

import json
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from copy import copy
from typing import Any

from mizan_action.calls.cache import key_of
from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.manifests.effects import hashed_keys
from mizan_action.runner.plan import SetPlan
from mizan_action.support.redaction import named_like_secrets, redacted
from mizan_action.support.settings import Settings
from mizan_action.targets.base import TargetError
from mizan_action.targets.called import CalledTarget
from mizan_action.targets.changes import first_few
from mizan_action.targets.checkout.head import Checkout
from mizan_action.targets.processes import Program
from mizan_action.targets.turns import SetUp, Turns
from mizan_action.targets.variables import Remembered, Values, environment, hashed_values
from mizan_action.targets.watched import watched_files

SETUP_SECONDS = 1_800
_STDERR_SHOWN = 2_000


class CommandTarget(CalledTarget):
    """In a real checkout."""

    def __init__(self, plan: SetPlan, settings: Settings, checkout: Checkout, turns: Turns) -> None:
        spec = plan.evalset.value.spec.target
        assert spec
        super().__init__(spec, plan.root, plan.defaults)
        self.set_id, self.checkout, self.turns = plan.rules.id, checkout, turns
        self._listed = {name: settings.variable(name) for name in spec.env}
        self.values = hashed_values(self._listed, checkout.real_top)
        # Taken before any set-up or command can leave files behind.
        self.files = self.watched()
        place = os.path.relpath(self.root, checkout.top)
        self.identity = key_of(
            [spec.model_dump(include=hashed_keys(type(spec)), exclude_defaults=True), place, self.files]
        ).hex()
        self._remembered: Remembered | None = None
        self._has_run = False

    def join(self) -> None:
        """Say what it will run, before anything does."""
        if self.spec.setup:
            identity = (*self.spec.setup, *sorted(self._listed.items()))
            self.turns.add(self.checkout, self.set_id, SetUp(identity, self._set_up))

    def watched(self) -> dict[str, str]:
        return watched_files(self.spec, self.root, self.checkout)

    def key_material(self, question: dict[str, Any]) -> Any:
        return self.real_material(question, self.values)

    def real_material(self, question: dict[str, Any], values: Values) -> Any:
        return ["answer of a real checkout", self.identity, values, question]

    def missing_credentials(self) -> str:
        return next((f"{name} is not set" for name, value in self._listed.items() if not value), "")

    async def answer(self, case: Case, caller: Caller) -> dict[str, Any]:
        answer = await super().answer(case, caller)
        self._remembered = self._remembered or Remembered(self.identity, first_asker(caller))
        return answer

    @asynccontextmanager
    async def ready(self) -> AsyncIterator[None]:
        async with self.turns.turn(self.checkout, self.set_id):
            yield

    async def call(self, question: dict[str, Any]) -> str:
        output = await self._run(self.spec.command, json.dumps(question).encode() + b"\n", self.spec.timeout)
        return redacted(output, named_like_secrets(self._listed.items()))

    def program(self, command: Sequence[str]) -> Program:
        return Program(tuple(command), self.root, environment(self._listed))

    def remember_values(self, commit: str | None, *, is_own: bool, has_base: bool) -> None:
        """`is_own` says that the run is of that commit as it stands, and not of a change that is yet to be made."""
        if self._remembered:
            self._remembered.keep(None, self.values, replace=is_own and not has_base)
            if is_own and commit:
                self._remembered.keep(commit, self.values, replace=True)

    def notices(self) -> Iterator[str]:
        now = self.watched() if self._has_run else self.files
        if written := sorted({name for name, _ in now.items() ^ self.files.items()}):
            watch = "add it to .gitignore" if self.spec.watch is None else "leave it out of the target's `watch`"
            yield (
                f"{self.set_id}: {first_few(written)} changed while the target ran, so the next run will not find "
                f"these answers in the cache. If the target writes a file, write it outside the repository, or {watch}."
            )

    async def _set_up(self) -> None:
        await self._run(self.spec.setup, None, SETUP_SECONDS)

    async def _run(self, command: Sequence[str], stdin: bytes | None, seconds: float) -> str:
        self._has_run = True
        outcome = await self.checkout.run(self.program(command), stdin, seconds)
        if outcome.fault:
            who = f"The target's {'set-up' if stdin is None else 'command'} ({command[0]})"
            said = redacted(outcome.complaints, self._listed.values()).strip()[-_STDERR_SHOWN:]
            raise TargetError(self.checkout.explained(f"{who} {outcome.fault}" + (f": {said}" if said else ".")))
        return outcome.output


def first_asker(caller: Caller) -> Caller:
    """The one whose keys are those of a first answer."""
    first = copy(caller)
    first.occasion = ()
    return first

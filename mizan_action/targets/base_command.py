"""A command target on the base's side: from the cache if it can, else from the head, else in the base's checkout."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

from mizan_action.calls.caller import Caller
from mizan_action.cases.case import Case
from mizan_action.runner.plan import SetPlan
from mizan_action.support.settings import Settings
from mizan_action.support.text import counted
from mizan_action.targets.base import TargetError
from mizan_action.targets.changes import first_few, is_source
from mizan_action.targets.checkout.base import BaseCheckout
from mizan_action.targets.checkout.builds import is_build
from mizan_action.targets.command import CommandTarget, first_asker
from mizan_action.targets.turns import Turns
from mizan_action.targets.variables import Remembered, Values
from mizan_action.targets.watched import watched_files


class BaseCommandTarget(CommandTarget):
    checkout: BaseCheckout

    def __init__(
        self,
        plan: SetPlan,
        head_plan: SetPlan,
        head: CommandTarget | None,
        settings: Settings,
        checkout: BaseCheckout,
        turns: Turns,
    ) -> None:
        """`head` is None if the head's answers do not come from a command."""
        self._head, self._head_root = head, head_plan.root
        super().__init__(plan, settings, checkout, turns)
        self.set_id = head_plan.rules.id
        self._twin = head if head and head.identity == self.identity else None
        self._then: Values | None = None
        """The values that the base is cached under."""
        self._was_not_cached = self._had_other_values = False

    def watched(self) -> dict[str, str]:
        """What git ignores is the head's, so it is so in the key."""
        head, own = self.checkout.head, super().watched()
        same = self._head and self._head.spec == self.spec
        theirs = self._head.files if self._head and same else watched_files(self.spec, self._head_root, head)
        lent = {name: theirs[name] for name in theirs.keys() - own.keys() if head.ignores((head.top / name).resolve())}
        builds = [name for name in lent if is_build(head.top / name, head.top, named=self._names(name))]
        if builds and any(map(is_source, self.checkout.changed)) and not any(map(is_source, own)):
            # Only a build is watched and its sources have changed, so the two sides must not pass for the same.
            lent |= dict.fromkeys(builds, self.checkout.commit)
        return dict(sorted((own | lent).items()))

    def _names(self, name: str) -> bool:
        return any((self._head_root / word).resolve() == self.checkout.head.top / name for word in self.spec.command)

    def join(self) -> None:
        super().join()
        self.checkout.expect(self.program(each) for each in (self.spec.command, self.spec.setup) if each)

    def key_material(self, question: dict[str, Any]) -> Any:
        """It was made with the head's dependencies, so it serves only a head that has the same."""
        return ["answer of a temporary checkout", self.identity, self.values, self.checkout.dependencies, question]

    async def answer(self, case: Case, caller: Caller) -> dict[str, Any]:
        question, first = self.question(case), first_asker(caller)
        then = self._values_then(first)
        # A base that had other values cannot be answered again as it was, so its first answer has to do.
        for each in (caller, first) if then != self.values else ():
            if reply := each.shared.cache.get(each.key(self.real_material(question, then))):
                self._had_other_values = True
                return self.outputs(reply.text)
        if self._twin:
            self._was_not_cached = True
            return await self._twin.answer_to(question, caller)
        if reply := await caller.shared.get(caller.key(self.real_material(question, self.values))):
            return self.outputs(reply.text)
        self._was_not_cached |= not caller.occasion
        return await self.answer_to(question, caller)

    def _values_then(self, caller: Caller) -> Values:
        if self._remembered is None:
            self._remembered = Remembered(self.identity, caller)
            self._then = self._remembered.at([*self.checkout.ancestors, None]) if self.spec.env else None
        return self.values if self._then is None else self._then

    def remember_values(self, commit: str | None, *, is_own: bool, has_base: bool) -> None:
        if self._remembered and self._then is not None:
            self._remembered.keep(None, self._then, replace=True)

    @asynccontextmanager
    async def ready(self) -> AsyncIterator[None]:
        if self.spec.setup and self._head and not self._head.spec.setup:
            raise TargetError(
                "The base's target has a `setup` and the head's has none, so nothing would undo what it installs. "
                "Keep a `setup`, or run on the base's branch first so that its answers are cached."
            )
        async with super().ready():
            if not self.spec.setup and self.turns.has_run(self.checkout.head, self.set_id):
                raise TargetError(
                    "The head's `setup` has run and the base's target has none to undo what it installed. "
                    "Add the `setup` in a pull request of its own."
                )
            await self.checkout.make_ready(self.program(self.spec.command), self.turns.set_ups_run)
            yield

    def notices(self) -> Iterator[str]:
        changed, dependencies = self.checkout.changed, list(self.checkout.dependencies)
        if self._had_other_values and self._then is not None:
            names = ", ".join(sorted({name for name, _ in self._then.items() ^ self.values.items()}))
            yield f"{self.set_id}: the base is compared as it was cached, with another value of {names}."
        if not self._was_not_cached:
            return
        if self._twin and changed and not self._had_other_values:
            yield (
                f"{self.set_id}: {counted(len(changed), 'file')} changed ({first_few(changed)}), but the target's "
                "`watch` says that no answer needs making. Add to `watch` any file that the answers depend on."
            )
        if dependencies and self._head:
            why = "`watch` leaves it out" if self._twin else "the base's answers were not in the cache"
            way_out = "Add it to `watch`." if self._twin else "Run Mizan on the base's branch too, to cache them."
            yield (
                f"{self.set_id}: the change to {first_few(dependencies)} was not compared, because {why}. A base "
                f"that is answered now gets today's dependencies and services. {way_out}"
            )

"""The targets of a run's two sides, each answering from its own side's code."""

from contextlib import AsyncExitStack, suppress
from pathlib import Path

from mizan_action.judges.backends import Judges
from mizan_action.runner.plan import SetPlan
from mizan_action.sources.revisions import checkout_top, head_commit
from mizan_action.sources.work_tree import has_edits
from mizan_action.support.errors import MizanError
from mizan_action.support.git import GitError
from mizan_action.targets.base import Target
from mizan_action.targets.base_command import BaseCommandTarget
from mizan_action.targets.called import CalledTarget
from mizan_action.targets.checkout.base import BaseCheckout
from mizan_action.targets.checkout.head import Checkout
from mizan_action.targets.command import CommandTarget
from mizan_action.targets.kinds import remote_target
from mizan_action.targets.turns import Turns


class CannotCompare(MizanError):
    """The base's answers would not come from the base's code. The message gives the cause and the way out."""


class Sides:
    """One for a run. It gives each plan its target, and ends them all."""

    def __init__(self, root: Path, base_commit: str | None, judges: Judges) -> None:
        self._root = root
        self._base_commit = base_commit
        self._judges = judges
        self._head = Checkout(checkout_top(root) or root)
        self._base: BaseCheckout | None = None
        self._turns = Turns()
        self._targets: list[Target] = []
        self._commands: list[CommandTarget] = []
        self._not_restored: dict[str, str] = {}

    def add_head(self, plan: SetPlan) -> None:
        target = remote_target(plan, self._judges)
        if target is None and plan.evalset.value.spec.target:
            target = CommandTarget(plan, self._judges.settings, self._head, self._turns)
        self._add(plan, target, plan)

    def add_base(self, plan: SetPlan, before: SetPlan) -> None:
        """`before` is the set of `plan` in the base's checkout. Raises `CannotCompare`."""
        ours, theirs = plan.evalset.value.spec.target, before.evalset.value.spec.target
        target = remote_target(before, self._judges, ours.base_http if ours and theirs and theirs.http else "")
        if target is None and theirs:
            try:
                target = self._base_command(plan, before)
            except (GitError, OSError) as error:
                raise CannotCompare(f"The base's checkout cannot be compared with the head's. {error}") from None
        self._add(before, target, plan)

    @property
    def take_turns(self) -> bool:
        """Some target has a set-up, so the runner must get all that it needs from one side before the other."""
        return self._turns.needed

    def notices(self) -> list[str]:
        """What a reader must know about the answers, once they are made."""
        unrestored = [
            f"{set_id}: what the base's set-up installed may still be in place, so run the head's again. {failure}"
            for set_id, failure in self._not_restored.items()
        ]
        return [*(notice for each in self._commands for notice in each.notices()), *unrestored]

    async def close(self) -> None:
        async with AsyncExitStack() as ending:
            for each in (self._head, self._base, *self._targets):
                if each:
                    ending.push_async_callback(each.close)
            self._remember_values()
            for checkout in filter(None, (self._head, self._base)):
                await checkout.processes.end()
            self._not_restored = await self._turns.leave_standing(self._head)

    def _add(self, plan: SetPlan, target: Target | None, head: SetPlan) -> None:
        plan.target = target
        if target:
            self._targets.append(target)
        if isinstance(target, CalledTarget):
            target.cases = lambda: (case for _, case in head.cases())
        if isinstance(target, CommandTarget):
            target.join()
            self._commands.append(target)

    def _base_command(self, plan: SetPlan, before: SetPlan) -> BaseCommandTarget:
        if self._base is None:
            assert self._base_commit
            top = (before.root, *before.root.parents)[len(self._root.relative_to(self._head.top).parts)]
            self._base = BaseCheckout(top, self._base_commit, self._head, self._root)
        if self._base.absent_submodules:
            raise CannotCompare(self._base.absent_submodules[0].absence)
        head = plan.target if isinstance(plan.target, CommandTarget) else None
        base = BaseCommandTarget(before, plan, head, self._judges.settings, self._base, self._turns)
        if head:
            plan.rules.target_changed = head.files != base.files
            plan.rules.dependency_files = list(self._base.dependencies)
        return base

    def _remember_values(self) -> None:
        if not (with_values := [each for each in self._commands if each.spec.env]):
            return
        with suppress(GitError):
            commit = head_commit(self._root)
            is_own = commit is None or (commit != self._base_commit and not has_edits(self._head.top))
            for each in with_values:
                each.remember_values(commit, is_own=is_own, has_base=bool(self._base_commit))

"""The targets of a run's two sides, each answering from its own side's code."""

from pathlib import Path

from mizan_action.errors import MizanError
from mizan_action.judges.backends import Judges
from mizan_action.runner.plan import SetPlan
from mizan_action.runner.targets.kinds import answerer_for
from mizan_action.sources.revisions import checkout_top


class CannotCompare(MizanError):
    """The base's answers would not come from the base's code. The message gives the cause and the way out."""


class Sides:
    """One for a run. It gives each plan its answerer, and ends them all."""

    def __init__(self, root: Path, base_commit: str | None, judges: Judges) -> None:
        self._root = root
        self._base_commit = base_commit
        self._judges = judges
        self._plans: list[SetPlan] = []

    def add_head(self, plan: SetPlan) -> None:
        plan.answerer = answerer_for(plan.evalset, plan.root, plan.defaults, self._judges)
        self._plans.append(plan)

    def add_base(self, plan: SetPlan, before: SetPlan) -> None:
        """`before` is the set of `plan` in the base's checkout. Raises `CannotCompare`."""
        ours, theirs = plan.evalset.value.spec.target, before.evalset.value.spec.target
        variable = ours.base_http if ours and theirs and theirs.http else ""
        depth = len(plan.root.relative_to(checkout_top(plan.root) or plan.root).parts)
        top = (before.root, *before.root.parents)[depth]
        before.answerer = answerer_for(before.evalset, before.root, before.defaults, self._judges, variable, top)
        self._plans.append(before)

    @property
    def take_turns(self) -> bool:
        """Some target has a set-up, so the runner must get all that it needs from one side before the other."""
        return any(plan.answerer and plan.answerer.spec.setup for plan in self._plans)

    def notices(self) -> list[str]:
        """What a reader must know about the answers, once they are made."""
        return []

    async def close(self) -> None:
        for plan in self._plans:
            if plan.answerer:
                await plan.answerer.close()

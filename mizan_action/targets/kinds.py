"""Choosing the target for a target block."""

from mizan_action.judges.backends import Judges
from mizan_action.runner.plan import SetPlan
from mizan_action.targets.base import Target
from mizan_action.targets.remote import HttpTarget, ModelTarget


def remote_target(plan: SetPlan, judges: Judges, http_variable: str = "") -> Target | None:
    """None if the set stores its answers, or has them from a command. A base has its own `http_variable`."""
    target = plan.evalset.value.spec.target
    if target is None:
        return None
    if variable := http_variable or target.http:
        return HttpTarget(target, plan.root, plan.defaults, variable, judges.settings.variable(variable))
    if target.model:
        place = plan.evalset.at("spec", "target", "prompt")
        return ModelTarget(target, plan.root, plan.defaults, judges.get(target.model), place)
    return None

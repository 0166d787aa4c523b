"""Setting a run against its base: planning it like the head, and listing what changed."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from mizan_action.errors import MizanError
from mizan_action.gate.record import TemplateChange
from mizan_action.judges.backends import Judges
from mizan_action.pipeline.checking import Baseline
from mizan_action.pipeline.options import RunOptions
from mizan_action.runner.loosening import repository_loosenings, set_loosenings
from mizan_action.runner.pairing import pair_cases
from mizan_action.runner.plan import BaseSide, PlannedMember, SetPlan, plan_set
from mizan_action.runner.sides import CannotCompare, Sides
from mizan_action.sources.repository import Repository
from mizan_action.terminal_text import shortened
from mizan_action.validation.changes import changed_ids, differ, prompt_diff

_LONGEST_DIFF = 6_000


def compare_with(
    baseline: Baseline, head: Repository, plans: Sequence[SetPlan], judges: Judges, sides: Sides, options: RunOptions
) -> None:
    """Give each plan its base side, and list what was loosened."""
    if baseline.repository is None:
        for plan in plans:
            plan.rules.blocked.append(baseline.base.failure)
        return
    files = {plan.rules.file for plan in plans} if options.sets else None
    baseline.loosened += repository_loosenings(baseline.repository, head, files)
    for plan in plans:
        try:
            if note := _attach(baseline, baseline.repository, plan, judges, sides, options):
                baseline.notices.append(f"{plan.rules.id} is not compared: {note}")
        except MizanError as error:
            baseline.notices.append(f"{plan.rules.id} is not compared: it is not valid at the base. {error}")


def _attach(
    baseline: Baseline, base: Repository, plan: SetPlan, judges: Judges, sides: Sides, options: RunOptions
) -> str:
    """Returns why the set's answers cannot be compared, if that is so."""
    if plan.rules.id not in base.sets:
        return "the base has no such set." if plan.runs else ""
    before = plan_set(base, base.sets[plan.rules.id], judges, options.model)
    pairs, removed, pairing = pair_cases(plan.all_cases(), before.all_cases())
    side = BaseSide(before, pairs, _same_members(plan.members, before.members))
    baseline.loosened += set_loosenings(plan, side, removed)
    if not plan.runs:
        return ""
    plan.base, plan.rules.pairing = side, pairing
    for index, former in side.members.items():
        may_call = not (options.unattended and former.fell_to_local)
        plan.members[index].rules.judge_changed = may_call and _judges_differ(plan.members[index], former)
    ours, theirs = plan.evalset.value.spec.target, before.evalset.value.spec.target
    if theirs and (reason := _base_target_obstacle(options, theirs.http, ours.base_http if ours else "")):
        side.cases = {}
        return reason
    try:
        sides.add_base(plan, before)
    except CannotCompare as error:
        side.cases = {}
        plan.rules.blocked.append(str(error))
    return ""


def _base_target_obstacle(options: RunOptions, http: str, base_http: str) -> str:
    if not options.allow_targets:
        return "the base's answers come from a target, and targets are refused here."
    return "its answers come from a URL, and no baseHttp names the base's." if http and not base_http else ""


def _same_members(head: Sequence[PlannedMember], base: Sequence[PlannedMember]) -> dict[int, PlannedMember]:
    by_metric: defaultdict[str, deque[PlannedMember]] = defaultdict(deque)
    for member in base:
        by_metric[member.rules.metric].append(member)
    return {
        index: by_metric[member.rules.metric].popleft()
        for index, member in enumerate(head)
        if by_metric[member.rules.metric]
    }


def _judges_differ(head: PlannedMember, base: PlannedMember) -> bool:
    """And can be held against the same labels."""
    if not head.bound or not base.bound or head.rules.relative:
        return False
    ours, theirs = head.bound.metric, base.bound.metric
    changed = (
        head.rules.model != base.rules.model or ours.options != theirs.options or differ(ours.template, theirs.template)
    )
    return changed and head.rules.verdict_type == base.rules.verdict_type and head.rules.scale == base.rules.scale


def template_changes(base: Repository, head: Repository) -> list[TemplateChange]:
    specs = [each.value.spec for each in head.sets.values()]
    covered = {member.metric for spec in specs if spec.cases is not None for member in spec.members}
    changes = sorted(_template_changes(base, head), key=lambda change: change.id)
    return [change.model_copy(update={"covered": change.id in covered}) for change in changes]


def _template_changes(base: Repository, head: Repository) -> Iterator[TemplateChange]:
    for name in head.templates.keys() - base.templates.keys():
        added = head.templates[name]
        yield TemplateChange(id=name, status="added", file=added.file, version=added.value.metadata.version)
    for name in base.templates.keys() - head.templates.keys():
        gone = base.templates[name]
        # A file that is still there has only failed to load, which validation reports.
        if not any(finding.file == gone.file and finding.severity == "error" for finding in head.findings):
            yield TemplateChange(id=name, status="removed", file=gone.file, base_version=gone.value.metadata.version)
    for name in changed_ids(base, head):
        before, after = base.templates[name].value, head.templates[name].value
        yield TemplateChange(
            id=name,
            status="changed",
            file=head.templates[name].file,
            base_version=before.metadata.version,
            version=after.metadata.version,
            prompt_diff=shortened(prompt_diff(before, after), _LONGEST_DIFF),
        )

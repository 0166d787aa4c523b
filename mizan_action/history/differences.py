"""What changed between two runs, apart from their scores."""

from collections.abc import Iterator

from mizan_action.history.past_runs import PastMember, SetCases
from mizan_action.judges.local.source import EARLIER_MODEL, source_of
from mizan_action.records.members import Difference
from mizan_action.support.text import counted


def judge_differences(before: PastMember, now: PastMember) -> Iterator[Difference]:
    models = _embedded_model(before), _embedded_model(now)
    if all(models):
        if models[0] != models[1]:
            yield Difference(what="judge", detail="from {} to {}".format(*models))
    elif before.model != now.model:
        yield Difference(what="judge", detail=f"from {before.model or 'none'} to {now.model or 'none'}")
    elif before.model_versions and now.model_versions and before.model_versions != now.model_versions:
        versions = (", ".join(each.model_versions) for each in (before, now))
        yield Difference(what="model-version", detail="from {} to {}".format(*versions))
    if before.version != now.version and before.hash != now.hash:
        yield Difference(what="template", detail=f"from {before.version} to {now.version}")
    elif (before.hash, before.scale) != (now.hash, now.scale):
        yield Difference(what="template", detail="its scale" if before.hash == now.hash else "with no new version")
    if before.setup != now.setup:
        setups = (", ".join(each.setup) or "none" for each in (before, now))
        yield Difference(what="setup", detail="from {} to {}".format(*setups))


def _embedded_model(member: PastMember) -> str:
    """The embedded judge is known by its model, whatever it is called. Runs of 1.0.0 have no field for it."""
    if member.model == "local" and not member.embedded_model:
        return source_of(EARLIER_MODEL).version
    is_embedded = (member.model or "").startswith("local:")
    return member.embedded_model or ("".join(member.model_versions[:1]) if is_embedded else "")


def score_alike(before: PastMember, now: PastMember) -> bool:
    """Whether the two scores can be compared. A new version of one model can: nights are there to catch that."""
    return all(difference.what == "model-version" for difference in judge_differences(before, now))


def case_differences(before: SetCases, now: SetCases, member: str, *, same_template: bool) -> Iterator[Difference]:
    """How the cases differ. Answers count only under the same template, since another may show other fields."""
    was, shown = (dict(zip(each.ids, each.members[member].shown, strict=True)) for each in (before, now))
    shared = was.keys() & shown.keys()
    changed = sum(was[case] != shown[case] for case in shared if was[case] and shown[case])
    if changed and same_template:
        yield Difference(what="answers", detail=f"in {changed:,} of {counted(len(shared), 'case')}")
    counts = {"added": len(shown) - len(shared), "removed": len(was) - len(shared)}
    if moved := [f"{count:,} {how}" for how, count in counts.items() if count]:
        yield Difference(what="cases", detail=", ".join(moved))
    elif before.labels != now.labels:
        yield Difference(what="cases", detail="their labels")

"""Rules on an eval set's gate: that each part of it can fail, and can pass."""

import math
from collections.abc import Iterator

from mizan_action.metrics.aggregation import aggregate
from mizan_action.metrics.binding import BoundMember
from mizan_action.support.findings import Finding, Place
from mizan_action.validation.checked_set import CheckedSet


def member_thresholds(checked: CheckedSet) -> Iterator[Finding]:
    for index, member in checked.members.items():
        if member.spec.threshold is not None and (scale := member.metric.scale):
            place = checked.at("members", index, "threshold")
            yield from _out_of_range(member.spec.threshold, scale.min, scale.max, place)


def turned_thresholds(checked: CheckedSet) -> Iterator[Finding]:
    """Warns of a threshold that seems meant for the judge's own number, which `better: low` reverses."""
    aggregation = checked.spec.aggregation
    for index, member in checked.members.items():
        yield from _in_judges_terms(member, member.spec.threshold, checked.at("members", index, "threshold"))
    counted = [member for member in checked.members.values() if member.counted]
    if checked.all_bound and len(counted) == 1 and not aggregation.normalize:
        yield from _in_judges_terms(counted[0], aggregation.threshold, checked.at("aggregation", "threshold"))


def _in_judges_terms(member: BoundMember, threshold: float | None, place: Place) -> Iterator[Finding]:
    scale = member.metric.scale
    if threshold is None or not scale or scale.better != "low" or member.metric.verdict_type.name != "number":
        return
    limit = scale.min + scale.max - threshold
    if scale.min <= threshold <= scale.max and not math.isclose(limit, threshold):
        message = (
            f"{member.spec.metric} has 'better: low', so its score is turned round before the threshold "
            f"{threshold:g} applies: in the judge's own terms it passes at {limit:g} or lower."
        )
        fix = f"If you meant at most {threshold:g}, write 'threshold: {limit:g}'. Otherwise leave it."
        yield place.warning("turned-threshold", message, fix)


def set_threshold(checked: CheckedSet) -> Iterator[Finding]:
    aggregation, place = checked.spec.aggregation, checked.at("aggregation", "threshold")
    if aggregation.threshold is None or not checked.all_bound:
        return
    counted = [member for member in checked.members.values() if member.counted]
    scales = [(member.metric.scale.min, member.metric.scale.max) for member in counted if member.metric.scale]
    if not counted:
        fix = "Set 'counted: true' on a member: pairwise, choice and custom_schema are not counted by default."
        yield place.warning("threshold-range", "No member is counted, so the set has no score for a threshold.", fix)
    elif len(scales) == len(counted) and not checked.contents.names_metrics:
        lows, highs = zip(*([(0, 1)] * len(scales) if aggregation.normalize else scales), strict=True)
        weights = [member.spec.effective_weight for member in counted]
        low, high = (aggregate(aggregation.method, ends, weights) for ends in (lows, highs))
        yield from _out_of_range(aggregation.threshold, low, high, place)
        if low < aggregation.threshold <= (worst := max(lows)) and aggregation.method != "sum":
            metric = counted[lows.index(worst)].spec.metric
            message = f"The members' scales differ: the worst score of {metric}, {worst:g}, reaches the threshold."
            fix = "Set 'normalize: true' under aggregation, or give each member a threshold of its own."
            yield place.warning("threshold-range", message, fix)


def _out_of_range(threshold: float, low: float, high: float, place: Place) -> Iterator[Finding]:
    if threshold <= low or (threshold > high and not math.isclose(threshold, high)):
        message = f"The threshold {threshold:g} cannot {'fail' if threshold <= low else 'pass'}: "
        message += f"the score runs from {low:g} to {high:g}."
        yield place.warning("threshold-range", message, f"Choose a threshold above {low:g} and at most {high:g}.")


def normalize_needs_scales(checked: CheckedSet) -> Iterator[Finding]:
    for index, member in checked.members.items():
        if checked.spec.aggregation.normalize and member.counted and member.metric.scale is None:
            message = f"'normalize' maps each counted member to 0-1, but {member.spec.metric} has no scale."
            fix = "Add 'scale: {min: 1, max: 5}', with its real range, to the member or its template."
            yield checked.at("members", index).error("no-scale", message, fix)


def ignored_weights(checked: CheckedSet) -> Iterator[Finding]:
    method = checked.spec.aggregation.method
    weights = [member.effective_weight for member in checked.spec.members]
    if method != "weighted-mean" and len(set(weights)) > 1:
        index = next(index for index, weight in enumerate(weights) if weight != 1)
        fix = "Set aggregation.method to weighted-mean, or remove the weights."
        yield checked.at("members", index, "weight").warning("no-effect", f"The method {method} ignores weights.", fix)


def must_pass_needs_threshold(checked: CheckedSet) -> Iterator[Finding]:
    thresholds = [checked.spec.aggregation.threshold, *(member.threshold for member in checked.spec.members)]
    if checked.contents.must_pass and not checked.has_assertions and all(threshold is None for threshold in thresholds):
        message = f"The case is marked mustPass, but {checked.manifest.value.id} has no threshold that it could miss."
        yield checked.contents.must_pass.warning("must-pass", message, "Give the set or a member a threshold.")


def labels_needed(checked: CheckedSet) -> Iterator[Finding]:
    contents = checked.contents
    if not contents.whole:
        return
    if checked.spec.agreement.min is not None and checked.all_bound and not contents.labelled.total():
        fix = "Add an 'expected' column" + (" to a set of stored answers." if checked.spec.target else ".")
        yield checked.at("agreement", "min").error("no-labels", "agreement.min is set, but no label applies.", fix)
    for index, member in checked.members.items():
        scored = member.counted or member.spec.threshold is not None
        unlabelled = contents.judged[index] - contents.labelled[index]
        if member.metric.verdict_type.name == "choice" and scored and unlabelled:
            message = (
                f"{member.spec.metric} is a choice, which scores against a label, "
                f"but {unlabelled:,} of its {contents.judged[index]:,} cases have none."
            )
            report = Place.warning if contents.labelled[index] else Place.error
            fix = f"Give the right option in 'expected.{member.spec.metric}'."
            yield report(checked.at("members", index), "no-labels", message, fix)

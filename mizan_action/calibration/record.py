"""calibration.json: several judges on the labelled cases of one set."""

from typing import Literal

from pydantic import Field

from mizan_action.records.judgement import Record, Value
from mizan_action.records.run import Agreement, Calls, Interval, JudgeUse, ScoreScale

CALIBRATION_FILE = "calibration.json"
CALIBRATION_PAGE = "calibration.html"

Standing = Literal["best", "not-worse", "worse", "chance", "unusable"]


class Gap(Record):
    """A judge's accuracy less the best judge's, paired by case."""

    delta: float
    interval: Interval
    """Of delta, at 95%."""
    p: float
    """One-sided, for being worse, after Holm's correction."""
    lost: int
    """Cases that only the best judge got right."""
    gained: int
    """Cases that only this judge got right."""


class Constant(Record):
    """The one verdict that agrees with the most labels, and a judge against it, paired by case."""

    verdict: Value
    accuracy: float
    gained: int
    """Cases that only the judge got right."""
    lost: int
    """Cases that only the constant got right."""
    p: float
    """One-sided, for the judge being better."""


class Stability(Record):
    share: float
    """Of the cases, those that got the same verdict every time."""
    cases: int
    interval: Interval
    """Of share, at 95%."""


class Latency(Record):
    """Seconds for one call, without its wait for a turn. Cached replies are left out."""

    p50: float
    p95: float
    calls: int


class JudgeResult(Record):
    """One judge on one member."""

    model: str | None
    """None if the member needs no judge."""
    standing: Standing
    """best: the most accurate of those that beat chance and a constant. not-worse, worse: by the test against the
    best. chance: not shown to beat both. unusable: it did not get through the cases, so it has no figures."""
    accuracy: float | None = None
    """Over every labelled case: an error is a miss."""
    interval: Interval | None = None
    """Of accuracy, at 95%."""
    errors: int = 0
    error: str | None = None
    """The commonest one."""
    chance: float | None = None
    """The accuracy that its verdicts would reach if shuffled."""
    constant: Constant | None = None
    """None if it is unusable, and in the records of 1.0.0."""
    agreement: Agreement | None = None
    """Over the cases that it scored, as a run reports it."""
    position_consistency: float | None = None
    longer_wins: float | None = None
    gap: Gap | None = None
    stability: Stability | None = None
    latency: Latency | None = None
    cost_per_thousand: float | None = None
    """US dollars for 1,000 judgements with no cache. None if unknown."""


class Recommendation(Record):
    model: str | None
    basis: Literal["cheapest", "accuracy", "alone"]
    """cheapest: of the judges that are not measurably worse and have a known cost. accuracy: none of them has one.
    alone: no other judge was usable."""
    possible_gap: float | None = None
    """How far it may trail the rival, at the end of the 95% interval. None if there is no rival."""
    rival: str | None = None
    """The best judge; or, if this is the best, the one that may be furthest ahead of it."""
    unpriced: list[str] = []
    """Judges that are not measurably worse, and whose cost is unknown."""
    agreement_min: float
    """For the labelled set: the low end of the interval of its agreement."""


class Group(Record):
    """A judge's scores for the answers that are labelled good, or for those labelled bad."""

    cases: int
    mean: float
    interval: Interval
    """Of mean, at 95% or more."""


class Threshold(Record):
    good: Group
    bad: Group
    value: float | None = None
    """For the member, in a set of real answers. None if these cases do not set good apart from bad."""
    trips_at: float | None = None
    """The share of bad answers at which the expected mean falls to value."""


class PassMark(Record):
    """The passThreshold that best parts the answers labelled PASS from those labelled FAIL."""

    value: float
    passes: float
    """The share of PASS labels at or above it."""
    stops: float
    """The share of FAIL labels below it."""


class Said(Record):
    model: str | None
    agrees: bool
    verdict: Value | None = None
    explanation: str = ""
    error: str | None = None


class Disagreement(Record):
    case: str
    file: str
    line: int
    label: Value | None
    inputs: dict[str, str]
    """Shortened."""
    judges: list[Said]


class MemberCalibration(Record):
    metric: str
    version: str = ""
    hash: str = ""
    scale: ScoreScale | None = None
    within: float | None = None
    """Where it follows the scale. None means the calibration's own `within`."""
    labelled: int
    distinct_labels: int
    judges: list[JudgeResult]
    recommendation: Recommendation | None = None
    """None if no judge is shown to beat chance and a constant."""
    threshold: Threshold | None = None
    """For the recommended judge. None for a choice or a pairwise member, and without both good and bad labels."""
    pass_mark: PassMark | None = None
    disagreement_count: int = 0
    """Cases on which some judge missed the label."""
    disagreements: list[Disagreement] = []
    """The first 200, those with the most judges against the label first."""


class Calibration(Record):
    format: Literal[1] = 1
    set: str
    """The set's id, or the name of the file of labelled rows."""
    exit_code: int = 0
    reasons: list[str] = []
    """Why the calibration is incomplete."""
    notices: list[str] = []
    repeats: int = 1
    within: float = 0.5
    alpha: float = 0.05
    members: list[MemberCalibration] = []
    calls: Calls = Field(default_factory=Calls)
    cost: float | None = 0
    """US dollars spent. None if unknown."""
    judges: list[JudgeUse] = []
    started_at: str = ""
    """UTC, in ISO 8601."""
    seconds: float = 0
    mizan_version: str = ""

"""The verdict of `eval run --set`, from the gate's assessment of its one case, and the JSON that shows it."""

from datetime import datetime
from typing import Any

from mizan_action.evals.evaluation import Evaluated
from mizan_action.gate.cases import assess_case, falls_short
from mizan_action.manifests.evalset import EvalSet
from mizan_action.records.run import SetRules
from mizan_action.results.record import timestamp
from mizan_action.results.rows import number, two_decimals

_IN_TABLES = {"OK": "ok", "Errored": "error", "Missing": "missing", "Skipped": "skipped"}


class SetScorecard:
    """A member without a verdict drops out of the score, as in the original Mizan. A run would be incomplete."""

    def __init__(self, evalset: EvalSet, members: list[Evaluated], started_at: datetime, seconds: float) -> None:
        self.metadata, self.members, self._started_at, self._seconds = evalset.metadata, members, started_at, seconds
        self.rules = SetRules(id=evalset.id, **evalset.spec.aggregation.model_dump())
        counting = [each.member.rules.model_copy(update={"counted": _counts(each)}) for each in members]
        self.score = assess_case(self.rules, counting, [each.judgement for each in members]).score
        self.scored = sum(rules.counted for rules in counting)
        unjudged = [each for each in members if each.judgement.status == "error"]
        fails = (
            _misses(self.score, self.rules.threshold)
            or len(unjudged) == len(members)
            or any(each.member.rules.required for each in unjudged)
            or any(_misses(each.judgement.score, each.member.rules.threshold) for each in members)
        )
        self.verdict = "FAILED" if fails else "PASSED"

    def document(self) -> dict[str, Any]:
        """What `-o json` prints."""
        metadata, rules = self.metadata, self.rules
        return {
            "SetID": metadata.id,
            "SetName": metadata.name,
            "Version": metadata.version,
            "AssetClass": metadata.asset_class,
            "Members": [
                {
                    "MetricID": each.member.rules.metric,
                    "Status": _status(each),
                    "Weight": each.member.rules.weight,
                    "Required": each.member.rules.required,
                    "Score": _score(each),
                    "Result": each.document(),
                    "Error": each.judgement.error or "",
                }
                for each in self.members
            ],
            "Aggregate": {
                "Method": rules.method,
                "Score": self.score,
                "Threshold": rules.threshold,
                "Passed": None if rules.threshold is None else not _misses(self.score, rules.threshold),
                "Scored": self.scored,
                "Failed": sum(_status(each) in ("Errored", "Missing") for each in self.members),
            },
            "Verdict": self.verdict,
            "Gate": rules.gate,
            "StartedAt": timestamp(self._started_at),
            "Duration": round(self._seconds * 1e9),
        }


def _status(each: Evaluated) -> str:
    if each.judgement.status == "ok":
        return "OK"
    return "Skipped" if each.member.rules.skipped else "Missing" if each.member.rules.missing else "Errored"


def _score(each: Evaluated) -> float | None:
    """A preference is shown as a score only where the set counts it or gives it a threshold."""
    is_used = each.member.rules.counted or each.member.rules.threshold is not None
    return each.judgement.score if is_used or not isinstance(each.judgement.verdict, str) else None


def row_of(each: Evaluated) -> list[str]:
    """A member's row of the table: its id, status, weight, score and note."""
    rules, judgement = each.member.rules, each.judgement
    notes = {
        str(judgement.verdict): isinstance(judgement.verdict, str),
        "turned: lower is better": _score(each) is not None and rules.scale and rules.scale.better == "low",
        "not counted": not _counts(each),
        f"misses its threshold of {rules.threshold or 0:g}": _misses(judgement.score, rules.threshold),
    }
    applying = "; ".join(note for note, applies in notes.items() if applies)
    note = applying if judgement.status == "ok" else judgement.error or ""
    return [rules.metric, _IN_TABLES[_status(each)], number(rules.weight), two_decimals(_score(each)), note]


def _counts(each: Evaluated) -> bool:
    return each.member.rules.counted and each.judgement.score is not None


def _misses(score: float | None, threshold: float | None) -> bool:
    """Having no score misses a threshold too."""
    return threshold is not None and (score is None or falls_short(score, threshold))

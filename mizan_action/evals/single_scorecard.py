"""What `eval run --set` makes of its members' verdicts. One that has none drops out, as in the original Mizan."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from mizan_action.evals.single import Evaluated
from mizan_action.evals.single_outcome import evaluation_json
from mizan_action.gate.cases import falls_short, on_unit_scale
from mizan_action.judges.protocol import Judge
from mizan_action.manifests.evalset import EvalSet, Member
from mizan_action.metrics.aggregation import aggregate
from mizan_action.metrics.binding import BoundMember
from mizan_action.records.run import MemberRules, ScoreScale
from mizan_action.results.record import timestamp


@dataclass
class MemberRun:
    spec: Member
    status: Literal["OK", "Errored", "Missing", "Skipped"]
    error: str = ""
    bound: BoundMember | None = None
    judge: Judge | None = None
    evaluated: Evaluated | None = None

    @property
    def weight(self) -> float:
        return self.spec.effective_weight

    @property
    def score(self) -> float | None:
        """Turned so that higher is better. A preference is a score only where the set makes it one."""
        if not (self.bound and self.evaluated):
            return None
        verdict = self.evaluated.verdict
        if isinstance(verdict.value, str) and not self.bound.counted and self.spec.threshold is None:
            return None
        return self.bound.score(verdict, None)

    @property
    def counts(self) -> bool:
        return bool(self.bound and self.bound.counted and self.score is not None)

    @property
    def misses_threshold(self) -> bool:
        return self.spec.threshold is not None and (self.score is None or falls_short(self.score, self.spec.threshold))

    @property
    def note(self) -> str:
        if not self.evaluated:
            return self.error
        value, scale = self.evaluated.verdict.value, self.evaluated.metric.scale
        notes = {
            str(value): isinstance(value, str),
            "turned: lower is better": self.score is not None and scale and scale.better == "low",
            "not counted": not self.counts,
            f"misses its threshold of {self.spec.threshold or 0:g}": self.misses_threshold,
        }
        return "; ".join(note for note, applies in notes.items() if applies)


@dataclass
class SetRun:
    evalset: EvalSet
    members: list[MemberRun]
    started_at: datetime
    seconds: float

    @property
    def scored(self) -> list[MemberRun]:
        return [member for member in self.members if member.counts]

    @property
    def score(self) -> float | None:
        rules, weights = self.evalset.spec.aggregation, [member.weight for member in self.scored]
        return aggregate(rules.method, list(self._scores()), weights) if weights else None

    def _scores(self) -> Iterator[float]:
        for member in self.scored:
            assert member.bound and member.score is not None
            scale = member.bound.metric.scale if self.evalset.spec.aggregation.normalize else None
            rules = MemberRules(metric=member.spec.metric, scale=ScoreScale(**scale.model_dump()) if scale else None)
            yield on_unit_scale(rules, member.score)

    @property
    def reaches_threshold(self) -> bool | None:
        threshold = self.evalset.spec.aggregation.threshold
        return None if threshold is None else self.score is not None and not falls_short(self.score, threshold)

    @property
    def verdict(self) -> str:
        fails = (
            self.reaches_threshold is False
            or all(member.status != "OK" for member in self.members)
            or any(each.misses_threshold or (each.spec.required and each.status != "OK") for each in self.members)
        )
        return "FAILED" if fails else "PASSED"

    def document(self) -> dict[str, Any]:
        metadata, rules = self.evalset.metadata, self.evalset.spec.aggregation
        return {
            "SetID": metadata.id,
            "SetName": metadata.name,
            "Version": metadata.version,
            "AssetClass": metadata.asset_class,
            "Members": [
                {
                    "MetricID": member.spec.metric,
                    "Status": member.status,
                    "Weight": member.weight,
                    "Required": member.spec.required,
                    "Score": member.score,
                    "Result": evaluation_json(member.evaluated),
                    "Error": member.error,
                }
                for member in self.members
            ],
            "Aggregate": {
                "Method": rules.method,
                "Score": self.score,
                "Threshold": rules.threshold,
                "Passed": self.reaches_threshold,
                "Scored": len(self.scored),
                "Failed": sum(member.status in ("Errored", "Missing") for member in self.members),
            },
            "Verdict": self.verdict,
            "Gate": rules.gate,
            "StartedAt": timestamp(self.started_at),
            "Duration": round(self.seconds * 1e9),
        }

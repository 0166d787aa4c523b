"""The runs of one series, oldest first, and the questions that the dashboard asks about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mizan_action.history.differences import judge_differences
from mizan_action.history.past_runs import PastMember, PastRun, PastSet, open_drifts
from mizan_action.reports.document import Line, Tone, code, joined, line
from mizan_action.reports.scorecard.drift import difference_text
from mizan_action.reports.scorecard.opening import VERDICT_TONES


@dataclass(frozen=True)
class Timeline:
    name: str
    """The series' folder on the branch, which is safe in a file's name."""
    runs: Sequence[PastRun]
    """At least one run, oldest first."""

    @property
    def label(self) -> Line:
        series = self.runs[-1].series
        parts = {"path ": series.path, "key ": series.key}
        return joined([line(name, code(value)) for name, value in parts.items() if value], ", ")

    @property
    def set_ids(self) -> list[str]:
        """The id of every set that any run had, starting with those of the last run."""
        return list(dict.fromkeys(each.id for run in reversed(self.runs) for each in run.sets))

    def of_set(self, set_id: str) -> list[tuple[PastRun, PastSet]]:
        return [(run, each) for run in self.runs for each in run.sets if each.id == set_id]

    def member_names(self, set_id: str) -> list[str]:
        return list(dict.fromkeys(m.name for _, each in reversed(self.of_set(set_id)) for m in each.members))

    def of_member(self, set_id: str, name: str) -> list[tuple[PastRun, PastMember]]:
        return [(run, member) for run in self.runs if (member := run.member(set_id, name))]

    def changes(self, set_id: str, name: str) -> dict[str, str]:
        """By run id, how the member's judge or template differs from the run before."""
        every = self.of_member(set_id, name)
        # A push is served from the cache, so only nights show which version of a model answers now.
        # It may also run online where nights run in batches, which is no change of setup.
        nights = [(run, member) for run, member in every if run.kind == "night"]
        versioned = [(run, member) for run, member in nights if member.model_versions]
        found: dict[str, list[str]] = {}
        for runs, kinds in ((every, ("judge", "template")), (nights, ("setup",)), (versioned, ("model-version",))):
            for (_, before), (run, now) in pairwise(runs):
                for difference in judge_differences(before, now):
                    if difference.what in kinds:
                        found.setdefault(run.id, []).append(difference_text(difference))
        return {run: "; ".join(texts) for run, texts in found.items()}

    def change_notes(self, set_id: str) -> list[Line]:
        """A dated sentence for each change of a member's judge or template, newest first."""
        names, days = self.member_names(set_id), {run.id: run.started_at[:10] for run in self.runs}
        changes = [(run, name, text) for name in names for run, text in self.changes(set_id, name).items()]
        return [line(days[run], " ", code(name), " changed: ", text, ".") for run, name, text in sorted(changes)[::-1]]

    @property
    def state(self) -> tuple[str, Tone]:
        """The last verdict, or DRIFTED while the last push or night still has a member whose drift is open."""
        last_of_each_kind = {run.kind: run for run in self.runs}.values()
        if any(run.member(*member) for member in open_drifts(self.runs) for run in last_of_each_kind):
            return "DRIFTED", "bad"
        return self.runs[-1].verdict, VERDICT_TONES[self.runs[-1].verdict]


def moment(run: PastRun) -> str:
    return run.started_at[:16].replace("T", " ")


def has_drifted(member: PastMember) -> bool:
    return bool(member.drift and member.drift.status == "drifted")

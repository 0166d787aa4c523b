"""A run record as the sections of a scorecard, in reading order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from mizan_action.gate.run_verdict import seriousness
from mizan_action.records.run import RunRecord, SetResult
from mizan_action.reports.document import Block, Line, code, line
from mizan_action.reports.scorecard import closing, opening
from mizan_action.reports.scorecard.agreement import agreement_blocks
from mizan_action.reports.scorecard.drift import drift_blocks
from mizan_action.reports.scorecard.highlights import highlight_folds
from mizan_action.reports.scorecard.members import breakdowns, set_summary


class Rank(IntEnum):
    """Where space is short, the last go first."""

    VERDICT = auto()
    CAUTION = auto()
    RUN = auto()
    TROUBLE = auto()
    EVIDENCE = auto()
    SUMMARY = auto()
    DETAIL = auto()


@dataclass(frozen=True, eq=False)
class Section:
    name: Line
    rank: Rank
    blocks: Sequence[Block]
    parent: "Section | None" = None
    """The section without which this one makes no sense."""


def scorecard(record: RunRecord, *, highlights: int, characters: int) -> list[Section]:
    """With at most `highlights` cases of each kind a set, whose texts are cut to `characters`."""
    sections = opening_sections(record)
    for result in sets_in_order(record):
        sections += set_sections(record, result, highlights=highlights, characters=characters)
    return sections + closing_sections(record)


def sets_in_order(record: RunRecord) -> list[SetResult]:
    return sorted(record.sets, key=seriousness)


def opening_sections(record: RunRecord) -> list[Section]:
    return _with_content(
        Section(line("the verdict"), Rank.VERDICT, [opening.lead(record)]),
        Section(line("the notices"), Rank.CAUTION, opening.cautions(record)),
        Section(line("the validation findings"), Rank.TROUBLE, opening.findings(record)),
    )


def set_sections(record: RunRecord, result: SetResult, *, highlights: int, characters: int) -> list[Section]:
    troubled = result.verdict in ("FAILED", "INCOMPLETE")
    rank = Rank.TROUBLE if troubled else Rank.SUMMARY
    summary = Section(line("the set ", code(result.id)), rank, set_summary(record, result))

    def part(name: str, rank: Rank, blocks: Sequence[Block]) -> Section:
        return Section(line(name, " in ", code(result.id)), rank, blocks, summary)

    def cases() -> Iterator[Section]:
        for title, fold in highlight_folds(result, highlights, characters) if highlights else ():
            yield part(title.lower(), Rank.EVIDENCE if fold.open and troubled else Rank.DETAIL, [fold])

    return _with_content(
        summary,
        part("drift", rank, drift_blocks([(member.metric, member.drift) for member in result.members])),
        part("agreement", rank, agreement_blocks(result)),
        *cases(),
        part("tags and criteria", Rank.DETAIL, breakdowns(result)),
    )


def closing_sections(record: RunRecord) -> list[Section]:
    templates = Section(line("the changed templates"), Rank.SUMMARY, closing.template_table(record))
    diffs = [
        Section(line("the prompt diff of ", code(change.id)), Rank.DETAIL, [fold], templates)
        for change, fold in closing.prompt_diffs(record)
    ]
    caveats = closing.smoke_test_caveats(record.judges)
    run = Section(line("the run's cost"), Rank.RUN, [*caveats, *closing.usage(record)])
    return _with_content(templates, *diffs, run)


def _with_content(*sections: Section) -> list[Section]:
    return [section for section in sections if section.blocks]

"""The cases worth a reviewer's look, with their answers and the judge's reason."""

from collections.abc import Iterator

from mizan_action.records.run import Highlight, HighlightKind, SetResult
from mizan_action.reports.document import Block, Excerpt, Fold, Line, Paragraph, code, joined, line, strong
from mizan_action.reports.numbers import number, verdict_text
from mizan_action.support.text import one_line

_TITLES: dict[HighlightKind, str] = {
    "assertion": "Assertions that failed",
    "must-pass": "Must-pass cases that did not",
    "error": "Errors, left unscored",
    "fell": "Scores that fell most",
    "disagrees": "The judge disagrees with the label",
    "failing": "Failing cases",
    "flipped": "Verdicts that flipped with the judge",
    "stale-label": "Answers that changed while their label did not",
}
_MOST_INPUTS = 8
_MORE_ASSERTIONS = 4
"""Each failed assertion is something to mend, so this many times more of them are shown than of other kinds."""
_SHARED_INPUT_CHARACTERS = 80


def place(file: str, number: int) -> Line:
    return code(f"{file}:{number}" if file else "")


def first_to_read(result: SetResult) -> Line:
    """The case that best explains the verdict: an error if the set is incomplete, and otherwise a scored one."""
    incomplete = result.verdict == "INCOMPLETE"
    fitting = (item for item in result.highlights if (item.kind == "error") == incomplete)
    # In a set that passed, an answer that is labelled bad and judged bad is no news.
    news = (item for item in fitting if result.verdict != "PASSED" or item.label is None or item.label != item.verdict)
    if (first := next(news, None)) is None:
        return ()
    where = line(" at ", place(first.file, first.line)) if first.file else ()
    why = f". {one_line(first.explanation, 300)}" if first.kind == "assertion" else ""
    return line("case ", code(first.case), where, ": ", code(first.metric), " ", what_happened(first), why)


def highlight_folds(result: SetResult, most: int, characters: int) -> Iterator[tuple[str, Fold]]:
    """A fold for each kind, with its title. Only the first of a set that did not pass is open."""
    kinds = dict.fromkeys(highlight.kind for highlight in result.highlights)
    for index, kind in enumerate(kinds):
        found = [highlight for highlight in result.highlights if highlight.kind == kind]
        total, shown = (
            max(result.highlight_counts.get(kind, 0), len(found)),
            found[: most * (_MORE_ASSERTIONS if kind == "assertion" else 1)],
        )
        blocks: list[Block] = [
            _excerpt(highlight, shown[at - 1] if at else None, characters) for at, highlight in enumerate(shown)
        ]
        if total > len(shown):
            blocks.append(Paragraph(line(f"{total - len(shown):,} more in the full report."), "quiet"))
        summary = line(strong(_TITLES[kind]), f" ({total:,})")
        yield _TITLES[kind], Fold(summary, blocks, open=index == 0 and result.verdict != "PASSED")


def what_happened(highlight: Highlight) -> Line:
    verdict = code(verdict_text(highlight.verdict))
    if highlight.error is not None or highlight.kind == "error":
        return line("gave no score")
    if highlight.kind == "assertion":
        return line({True: "newly fails", False: "fails, as on the base", None: "fails"}[highlight.is_new])
    if highlight.kind == "fell" and highlight.base_score is None:
        return line("preferred the base's answer")
    if highlight.kind == "fell":
        return line(f"fell from {number(highlight.base_score)} to {number(highlight.score, highlight.base_score)}")
    if highlight.kind == "flipped":
        return line("went from ", code(verdict_text(highlight.base_verdict)), " to ", verdict)
    if highlight.verdict is None:
        said = line(f"scored {number(highlight.score)}")
    elif isinstance(highlight.verdict, float) and highlight.score not in (None, highlight.verdict):
        said = line("said ", verdict, f", which scores {number(highlight.score)}")
    else:
        said = line("said ", verdict)
    return said if highlight.label is None else line(said, ", labelled ", code(verdict_text(highlight.label)))


def _excerpt(highlight: Highlight, previous: Highlight | None, characters: int) -> Excerpt:
    fields: list[tuple[Line, str]] = []
    for name, text in list(highlight.inputs.items())[:_MOST_INPUTS]:
        if name in highlight.base_inputs:
            before, after = _from_first_difference(highlight.base_inputs[name], text, characters)
            fields += [(line(code(name), " (base)"), before), (line(code(name), " (head)"), after)]
        # A policy that every case shares is shown once.
        elif not (previous and previous.inputs.get(name) == text and len(text) > _SHARED_INPUT_CHARACTERS):
            fields.append((code(name), text))
        else:
            fields.append((code(name), "(as above)"))
    if highlight.kind == "assertion":
        expected, _, got = highlight.explanation.partition(" Got ")
        fields += [(strong("Expected"), expected.removeprefix("Expected ")), (strong("Got"), got)]
    elif highlight.explanation:
        fields.append((strong("Judge"), highlight.explanation))
    if highlight.error:
        fields.append((strong("Error"), highlight.error))
    happened = line(code(highlight.metric), " ", what_happened(highlight))
    title = joined([code(highlight.case), happened, place(highlight.file, highlight.line)])
    return Excerpt(title, [(name, one_line(text, characters) or "(empty)") for name, text in fields])


def _from_first_difference(before: str, after: str, characters: int) -> tuple[str, str]:
    """Skip a long common opening, which would leave two shortened texts looking the same."""
    same = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), None)
    same = min(len(before), len(after)) if same is None else same
    if same < characters // 2 or max(len(before), len(after)) <= characters:
        return before, after
    start = same - characters // 4
    return f"…{before[start:]}", f"…{after[start:]}"

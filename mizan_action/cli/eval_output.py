"""Printing an evaluation, fresh or stored, and a set's scorecard."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mizan_action.cli.conventions import Output, notice, print_json
from mizan_action.cli.tables import print_line, print_pairs, print_table

if TYPE_CHECKING:
    from mizan_action.evals.single import Evaluated
    from mizan_action.evals.single_scorecard import SetRun
    from mizan_action.results.record import Outcome

# The other kinds' replies hold only what the rows above them already say.
_KINDS_WITH_OWN_OUTPUT = ("custom_schema", "computation", "prebuilt")
_STATUSES = {"OK": "ok", "Errored": "error", "Missing": "missing", "Skipped": "skipped"}


def print_evaluation(evaluated: "Evaluated", output: Output, *, stats: bool = False) -> None:
    from mizan_action.evals.single_outcome import evaluation_json, outcome_of

    _warn([evaluated])
    if output is Output.json:
        print_numbers_json(evaluation_json(evaluated))
    else:
        kind, confidence = evaluated.metric.spec.kind, evaluated.verdict.confidence
        print_outcome(outcome_of(evaluated), kind, stats=stats, confidence=confidence)


def print_scorecard(run: "SetRun", output: Output) -> None:
    _warn([member.evaluated for member in run.members if member.evaluated])
    if judges := dict.fromkeys(member.judge.name for member in run.members if member.judge and member.evaluated):
        notice(f"mizan: judged by {', '.join(judges)}")
    if output is Output.json:
        print_numbers_json(run.document())
        return
    metadata, rules = run.evalset.metadata, run.evalset.spec.aggregation
    print_line(f"EvalSet: {metadata.id} (v{metadata.version})  asset-class: {metadata.asset_class}")
    print_line()
    rows = (
        [each.spec.metric, _STATUSES[each.status], number(each.weight), two_decimals(each.score), each.note]
        for each in run.members
    )
    print_table(["MEMBER", "STATUS", "WEIGHT", "SCORE", "NOTE"], rows)
    print_line()
    method = f"normalized {rules.method}" if rules.normalize else rules.method
    threshold = "" if rules.threshold is None else f"threshold: {number(rules.threshold)}   "
    score = two_decimals(run.score)
    print_line(f"Aggregate ({method} over {len(run.scored)} scored): {score}   {threshold}{run.verdict}")


def _warn(evaluations: Sequence["Evaluated"]) -> None:
    warnings = [warning for each in evaluations for warning in each.verdict.warnings]
    warnings += [
        f"{each.use.name} is a small embedded model, so take its verdicts as a smoke test."
        for each in evaluations
        if each.use and each.use.smoke_test
    ]
    for warning in dict.fromkeys(warnings):
        notice(f"mizan: warning: {warning}")


def print_outcome(outcome: "Outcome", kind: str, *, stats: bool, confidence: float | None = None) -> None:
    rows, footer = _verdict_rows(outcome, confidence), _stats_rows(outcome) if stats else []
    if kind in _KINDS_WITH_OWN_OUTPUT:
        rows += [
            (f"CustomOutput[{key}]", _shown(value)) for key, value in sorted((outcome.custom_output or {}).items())
        ]
    if not outcome.criteria:
        print_pairs([*rows, *footer])
        return
    print_pairs(rows)
    print_line("Per-criterion:")
    criteria = (
        [each["group"], each["criterion"], number(each["score"]), each["rationale"]] for each in outcome.criteria
    )
    print_table(["GROUP", "CRITERION", "SCORE", "RATIONALE"], criteria)
    print_pairs(footer)


def _verdict_rows(outcome: "Outcome", confidence: float | None) -> list[tuple[str, str]]:
    sure = "" if confidence is None else f" (confidence={confidence:.2f})"
    verdicts = {
        "Passed": None if outcome.passed is None else f"{'PASS' if outcome.passed else 'FAIL'}{sure}",
        "Selection": outcome.selection,
        "Score": None if outcome.score is None else number(outcome.score),
        "Choice": outcome.pairwise_choice,
    }
    rows = [(name, text) for name, text in verdicts.items() if text is not None] or [("Score", "(none)")]
    return [*rows, ("Explanation", outcome.explanation or "")]


def _stats_rows(outcome: "Outcome") -> list[tuple[str, str]]:
    milliseconds, used = round(outcome.duration_ns / 1e6), outcome.token_usage
    duration = f"{milliseconds}ms" if milliseconds < 1000 else f"{number(milliseconds / 1000)}s"
    tokens = "token usage not available on this path"
    if used:
        thinking = used.total_tokens - used.prompt_tokens - used.candidates_tokens
        thoughts = f" thoughts={thinking}" if thinking else ""
        tokens = f"prompt={used.prompt_tokens} candidates={used.candidates_tokens}{thoughts} total={used.total_tokens}"
    return [("Duration", duration), ("Tokens", tokens)]


def number(value: float) -> str:
    return f"{value:.7g}"


def two_decimals(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(_whole(value), ensure_ascii=False)


def print_numbers_json(value: Any) -> None:
    """A score of 5 is written 5, not 5.0, so that scripts which compare text see what the original Mizan wrote."""
    print_json(_whole(value))


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value

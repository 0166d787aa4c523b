"""Printing an evaluation, fresh or stored, and a set's scorecard."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mizan_action.cli.conventions import Output, notice, print_json
from mizan_action.cli.tables import print_line, print_pairs, print_table

if TYPE_CHECKING:
    from mizan_action.evals.evaluation import Evaluated
    from mizan_action.evals.scorecard import SetScorecard
    from mizan_action.results.record import Outcome


def print_evaluation(evaluated: "Evaluated", output: Output, *, stats: bool = False) -> None:
    _warn([evaluated])
    if output is Output.json:
        print_numbers_json(evaluated.document())
    else:
        kind, confidence = evaluated.member.rules.kind, evaluated.judgement.confidence
        print_outcome(evaluated.outcome, kind, stats=stats, confidence=confidence)


def print_scorecard(run: "SetScorecard", output: Output) -> None:
    from mizan_action.evals.scorecard import row_of
    from mizan_action.results.rows import number, two_decimals

    judged = [each for each in run.members if each.judgement.status == "ok"]
    _warn(judged)
    if judges := dict.fromkeys(each.member.judge.name for each in judged if each.member.judge):
        notice(f"mizan: judged by {', '.join(judges)}")
    if output is Output.json:
        print_numbers_json(run.document())
        return
    metadata, rules = run.metadata, run.rules
    print_line(f"EvalSet: {metadata.id} (v{metadata.version})  asset-class: {metadata.asset_class}")
    print_line()
    print_table(["MEMBER", "STATUS", "WEIGHT", "SCORE", "NOTE"], map(row_of, run.members))
    print_line()
    method = f"normalized {rules.method}" if rules.normalize else rules.method
    threshold = "" if rules.threshold is None else f"threshold: {number(rules.threshold)}   "
    score = two_decimals(run.score)
    print_line(f"Aggregate ({method} over {run.scored} scored): {score}   {threshold}{run.verdict}")


def _warn(evaluations: Sequence["Evaluated"]) -> None:
    warnings = [warning for each in evaluations for warning in each.judgement.warnings]
    warnings += [
        f"{judge.name} is a small embedded model, so take its verdicts as a smoke test."
        for each in evaluations
        if (judge := each.member.judge) and judge.smoke_test
    ]
    for warning in dict.fromkeys(warnings):
        notice(f"mizan: warning: {warning}")


def print_outcome(outcome: "Outcome", kind: str, *, stats: bool, confidence: float | None = None) -> None:
    from mizan_action.results.rows import number, stats_rows, verdict_rows

    rows, footer = verdict_rows(outcome, kind, confidence), stats_rows(outcome) if stats else []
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


def print_numbers_json(value: Any) -> None:
    from mizan_action.results.rows import with_whole_numbers

    print_json(with_whole_numbers(value))

"""How often a judge agrees with the labels of the shipped packs, as the tables of their READMEs.

    python -m bench.pack_agreement [--model JUDGE] [TEMPLATE...]

The verdicts are those of `mizan run`, and share its cache; only the explanations are not asked for. A case that is
left unscored counts as a miss.
"""

import argparse
import asyncio
import sys
from collections import defaultdict
from pathlib import Path

from mizan_action.calls.cache import open_cache
from mizan_action.calls.caller import Caller
from mizan_action.calls.options import DEFAULT_CONCURRENCY, Caching
from mizan_action.calls.spending import Spending
from mizan_action.gate import statistics
from mizan_action.gate.cases import within_of
from mizan_action.judges.backends import Judges
from mizan_action.pipeline.checking import validated
from mizan_action.pipeline.options import Policy, Revisions, Selection
from mizan_action.pipeline.prepare import plan_run
from mizan_action.runner.execute import judge_sets
from mizan_action.support.findings import has_errors
from mizan_action.support.settings import load_settings

ROOT = Path(__file__).resolve().parents[1]
PACK_HEADINGS = ["Template", "Agrees", "95% interval", "Hard cases", "Best fixed verdict", "Kappa or Spearman"]


async def judged(root, selection):
    """For each set: its plan and its judgements."""
    settings = load_settings()
    with validated(root, Revisions(), validate_only=False) as checked, open_cache(settings, Caching()) as cache:
        if has_errors(checked.findings):
            sys.exit("\n".join(finding.message for finding in checked.findings))
        planned = plan_run(checked, Judges(settings), selection, Policy())
        caller, results = Caller(cache, Spending(), DEFAULT_CONCURRENCY), []
        for plan in filter(lambda plan: plan.runs, planned.sets):
            lines = []
            await judge_sets([plan], caller, lines.append)
            errors = [line.error for line in lines if line.error]
            print(f"{plan.rules.id}: {len(lines)} cases, {len(errors)} unscored", *errors[:1], file=sys.stderr)
            results.append((plan, lines))
        await planned.judges.close()
        return results


def agrees(verdict, label, within):
    return abs(verdict - label) <= within if isinstance(verdict, float) else verdict == label


def share(hits, total):
    low, high = statistics.share_interval(hits, total)
    return [f"{hits:g} of {total} ({hits / total:.0%})", f"{low * 100:.0f}-{high:.0%}"]


def pack_row(plan, lines):
    within, labels = within_of(plan.rules, plan.member_rules[0]), [line.label for line in lines]
    hits = [line for line in lines if agrees(line.verdict, line.label, within)]
    hard = [sum("hard" in line.tags for line in group) for group in (hits, lines)]
    fixed = max(sum(agrees(verdict, label, within) for label in labels) for verdict in set(labels))
    scored = [line for line in lines if line.status == "ok"]
    association = statistics.spearman if isinstance(labels[0], float) else statistics.cohens_kappa
    figure = association([line.label for line in scored], [line.verdict for line in scored]) if scored else None
    return [
        f"`{plan.members[0].rules.metric}`",
        *share(len(hits), len(lines)),
        "{} of {}".format(*hard),
        f"{fixed} of {len(lines)}",
        "none" if figure is None else f"{figure:.2f}",
    ]


def print_table(title, headings, rows):
    print(f"\n{title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def measure_packs(model, sets):
    rows = defaultdict(list)
    for plan, lines in asyncio.run(judged(ROOT, Selection(sets, tags=("judged",), model=model))):
        rows[plan.rules.id.split("/")[0]].append(pack_row(plan, lines))
    for pack, table in rows.items():
        print_table(pack, PACK_HEADINGS, table)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="local")
    parser.add_argument("sets", nargs="*", metavar="TEMPLATE", help="only these")
    options = parser.parse_args()
    measure_packs(options.model, tuple(options.sets))


if __name__ == "__main__":
    main()

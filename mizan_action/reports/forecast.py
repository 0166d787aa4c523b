"""The forecast of `mizan plan`, as the rows of a table and the lines below it."""

from mizan_action.records.forecast import Forecast
from mizan_action.reports.findings import as_table
from mizan_action.reports.numbers import money
from mizan_action.support.findings import has_errors
from mizan_action.support.text import counted

HEADINGS = ("SET", "CASES", "MEMBER", "JUDGE", "JUDGEMENTS", "CACHED", "CALLS", "COST")


def forecast_rows(forecast: Forecast) -> list[tuple[str, ...]]:
    return [
        (
            each.id,
            f"{each.cases:,}",
            member.metric,
            "(template missing)" if member.missing else member.model or "-",
            *(f"{count:,}" for count in (member.judgements, member.calls.cached, member.calls.made)),
            money(member.cost),
        )
        for each in forecast.sets
        if not each.skipped
        for member in each.members
    ]


def forecast_summary(forecast: Forecast) -> list[str]:
    if has_errors(forecast.findings):
        return as_table(forecast.findings).splitlines()
    calls = f"A run would make {counted(forecast.calls.made, 'judge call')} and find {forecast.calls.cached:,} cached"
    answers = f", and ask targets for {counted(forecast.target_calls, 'answer')}" if forecast.target_calls else ""
    cost = f"Estimated cost: {money(forecast.cost)}."
    unknown = " Give a judge's price under 'prices' in mizan.yaml." if forecast.cost is None else ""
    skipped = [f"{each.id}: {each.skipped}" for each in forecast.sets if each.skipped]
    most = {"judge call": forecast.repeat_calls_at_most, "answer": forecast.repeat_target_calls_at_most}
    bound = " and ".join(counted(count, what) for what, count in most.items() if count)
    repeats = [f"If scores fall, confirming the drops and the broken cases adds at most {bound}."] if bound else []
    return ["", *skipped, *forecast.notices, *repeats, f"{calls}{answers}. {cost}{unknown}"]

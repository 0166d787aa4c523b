"""Selecting stored results by the filters of `mizan results`."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import partial

from mizan_action.evals.lookup import Templates
from mizan_action.results.record import SET_RUN, SINGLE, Result, timestamp
from mizan_action.results.store import ResultsStore
from mizan_action.support.errors import MizanError
from mizan_action.support.findings import Unreadable
from mizan_action.support.settings import load_settings

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d:\d\d(?P<fraction>\.\d+)?(Z|[-+]\d\d:\d\d)?)?")


def select_results(
    metric: str = "",
    tags: Sequence[str] = (),
    namespace: str = "",
    since: str = "",
    until: str = "",
    limit: int = 0,
    runs: bool | None = None,
) -> Iterator[Result]:
    """The results that match, newest first. Tags are those that the templates have now.

    `runs` chooses between members of runs and single evaluations, since a mean and a score do not add up.
    """
    if metric and tags:
        raise MizanError("--metric and --tag cannot be used together.")
    settings = load_settings()
    store, ids = ResultsStore(settings), [metric] if metric else None
    if tags:
        templates = Templates(settings)
        ids = [name for name in store.template_ids() if _tags(templates, name).issuperset(tags)]
    kind = "" if runs is None else SET_RUN if runs else SINGLE
    find = partial(store.find, ids, namespace, _moment("--since", since), _moment("--until", until))
    if kind == SINGLE and list(find(SET_RUN, limit=1)):
        logging.getLogger("mizan").info("the means that 'mizan run' stored are left out; --runs shows them instead")
    return find(kind, limit)


def _tags(templates: Templates, template_id: str) -> set[str]:
    with suppress(Unreadable):
        if found := templates.find(template_id):
            return set(found.template.metadata.tags or ())
    return set()


def _moment(flag: str, typed: str) -> str:
    """The timestamp that --since or --until means. --until includes the whole day or second that it names."""
    if not typed:
        return ""
    with suppress(ValueError, OverflowError):
        if parts := _MOMENT.fullmatch(typed.strip().upper()):
            moment = datetime.fromisoformat(parts[0])
            if flag == "--until" and not parts["fraction"]:
                last = moment.time().replace(microsecond=999_999) if parts["time"] else time.max
                moment = datetime.combine(moment, last, moment.tzinfo)
            return timestamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    raise MizanError(f"{flag} '{typed}' is not a date such as 2026-08-17, or a time such as 2026-08-17T09:30:00Z.")

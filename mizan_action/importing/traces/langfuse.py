"""Langfuse's observations and traces, from its API, its page or a bucket."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from mizan_action.cases.columns import fold
from mizan_action.importing.traces.messages import parsed
from mizan_action.importing.traces.steps import Kind, Step

_KINDS: dict[str, Kind] = {"generation": "model", "tool": "tool", "retriever": "retriever"}
_KINDS |= dict.fromkeys(("embedding", "guardrail", "evaluator", "event"), "aside")


def is_langfuse(row: dict[str, Any]) -> bool:
    keys = set(map(fold, row))
    return keys >= {"id", "traceid", "type"} or (keys >= {"id", "timestamp"} and bool(keys & {"input", "output"}))


def langfuse_steps(typed: dict[str, Any]) -> Iterator[Step]:
    row = {fold(key): value for key, value in typed.items()}
    is_trace = "traceid" not in row
    yield Step(
        str(row["id" if is_trace else "traceid"] or ""),
        "" if is_trace else str(row["id"]),
        str(row.get("parentobservationid") or ""),
        "trace" if is_trace else _KINDS.get(str(row.get("type")).lower(), ""),
        str(row.get("name") or ""),
        _seconds(row.get("starttime") or row.get("timestamp")),
        _unquoted(row.get("input")),
        _unquoted(row.get("output")),
        failed=not is_trace and row.get("level") == "ERROR",
    )
    for observation in parsed(row.get("observations")) or ():
        if isinstance(observation, dict):
            yield from langfuse_steps({"traceId": row["id"], **observation})


def _unquoted(value: Any) -> Any:
    """An export may hold a plain text, or null, as its JSON."""
    if isinstance(value, str) and (value.startswith('"') or value == "null"):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _seconds(time: Any) -> float:
    with suppress(ValueError):
        moment = datetime.fromisoformat(str(_unquoted(time)))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return 0

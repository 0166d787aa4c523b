"""The body of a service's error, in one line that keeps its codes."""

import json
from collections.abc import Mapping
from typing import Any

from mizan_action.support.text import one_line

# These say no more than the status does.
_PLAIN_TYPES = ("invalid_request_error", "error")


def error_detail(text: str) -> str:
    """Reads the shapes of OpenAI, Azure, OpenRouter, Anthropic, Bedrock and Ollama. Any other is quoted."""
    try:
        body = json.loads(text)
        error = body.get("error") or body
        if isinstance(error, str):
            return one_line(error, 300)
        details, inner, metadata = (_mapping(error.get(key)) for key in ("details", "innererror", "metadata"))
        codes = [error.get("code"), details.get("error_code"), error.get("type")]
        codes += filters_in(inner.get("content_filter_result"))
        codes += [f"flagged for {reason}" for reason in metadata.get("reasons", ())]
        names = dict.fromkeys(code for code in codes if code and isinstance(code, str) and code not in _PLAIN_TYPES)
        message = one_line(f"{error['message']} {metadata.get('raw', '')}".strip(), 300)
        return f"{message} ({one_line(', '.join(names), 200)})." if names else message
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return one_line(text, 300)


def filters_in(results: Any) -> list[str]:
    """Which of Azure's content filters stopped a prompt or a reply."""
    return [f"the {name} filter" for name, result in _mapping(results).items() if _mapping(result).get("filtered")]


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}

"""Reads a value that holds a chat as its turns, whichever vendor's form it has."""

from typing import Any, NamedTuple

_ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_ROLES |= {"assistant": "assistant", "ai": "assistant", "model": "assistant", "gpt": "assistant"}
_CALL_KEYS = ("tool_calls", "toolCalls", "function_call")


class Turn(NamedTuple):
    role: str
    """system, user or assistant."""
    text: str


def turns_of(value: Any) -> list[Turn] | None:
    """The chat's turns, or None if the value is no chat. Raises `ValueError` for a turn that is not all text."""
    if isinstance(value, dict) and value.keys() == {"messages"}:
        value = value["messages"]
    said = [_said(turn) for turn in value] if isinstance(value, list) else []
    if not any(each and each[0] in _ROLES for each in said):
        return None
    turns = []
    for number, (turn, each) in enumerate(zip(value, said, strict=True), 1):
        if each is None or each[0] not in _ROLES:
            raise ValueError(f"turn {number} has no role of system, user or assistant")
        if (text := text_of(each[1])) is None or any(map(turn.get, _CALL_KEYS)):
            raise ValueError(f"turn {number} holds something other than text, such as a tool call")
        turns.append(Turn(_ROLES[each[0]], text))
    return turns


def _said(turn: Any) -> tuple[str, Any] | None:
    """The role and the content, in the forms of OpenAI, Gemini, ShareGPT and LangChain."""
    match turn:
        case (
            {"role": str(role), "content": content}
            | {"role": str(role), "parts": content}
            | {"from": str(role), "value": content}
            | {"type": str(role), "content": content}
            | {"type": str(role), "data": {"content": content}}
        ):
            return role.lower(), content
    return None


def text_of(content: Any) -> str | None:
    """The text of a string or of a list of text parts. None for anything else."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = [part.get("text") if isinstance(part, dict) and _is_text_part(part) else part for part in content]
    return "\n".join(texts) if texts and all(isinstance(text, str) for text in texts) else None  # type: ignore[arg-type]


def _is_text_part(part: dict[str, Any]) -> bool:
    return part.get("type") in ("text", "input_text", "output_text") or part.keys() == {"text"}

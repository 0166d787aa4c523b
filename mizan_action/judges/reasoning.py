"""The reasoning that a model writes before its answer, where its server has not set it apart."""

import json
import re
from contextlib import suppress

from mizan_action.judges.protocol import BadReply

_TAGS = ("think", "thinking", "thought", "reasoning", "seed:think")
_CLOSERS = {f"<{tag}>": f"</{tag}>" for tag in _TAGS} | {
    "[think]": "[/think]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    "<|start_thinking|>": "<|end_thinking|>",  # Cohere
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis": "<|channel|>final<|message|>",  # gpt-oss
}
_FLAGS = re.IGNORECASE | re.ASCII
_ANY_OPENER = re.compile("|".join(map(re.escape, _CLOSERS)), _FLAGS)
_OPENER = re.compile(rf"\s*({_ANY_OPENER.pattern})", _FLAGS)
# A marker that follows a backtick is being talked about.
_CLOSER = re.compile(rf"(?<!`)({'|'.join(map(re.escape, _CLOSERS.values()))})", _FLAGS)
_JSON_START = re.compile(r"(\A|```[A-Za-z]*)\s*(?=[{\[])")
_ANSWER_MARKS = re.compile(
    r"\A<\|(begin_of_solution|start_response)\|>|<\|(end_of_solution|end_response|return)\|>\s*\Z", _FLAGS
)


def has_reasoning(text: str) -> bool:
    return bool(_OPENER.match(text) or _lone_closer(text))


def without_reasoning(text: str) -> str:
    """What follows the reasoning at the start of `text`. Raises `BadReply` if that never ends."""
    end = _lone_closer(text)
    while opener := _OPENER.match(text, end):
        closer = re.compile(re.escape(_CLOSERS[opener[1].lower()]), _FLAGS).search(text, opener.end())
        if closer is None:
            raise BadReply(f"The reply opens {opener[1]} and never closes it, so it holds no answer.")
        end = closer.end()
    return _ANSWER_MARKS.sub("", text[end:].lstrip()).strip() if end else text


def _lone_closer(text: str) -> int:
    """Where a block ends that the chat template opened, so that the reply starts inside it. Zero if none does."""
    closer = _CLOSER.search(text)
    if closer is None or _ANY_OPENER.search(text, 0, closer.start()):
        return 0
    return 0 if _in_json(text, closer.start()) else closer.end()


def _in_json(text: str, position: int) -> bool:
    """Whether the text is a JSON answer, bare or in a code fence, that only quotes the marker at `position`."""
    if start := _JSON_START.search(text, 0, position):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(text, start.end())[1] > position
    return False

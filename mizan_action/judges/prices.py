"""What judges charge, and what a request is likely to use."""

import json
from collections.abc import Mapping

from mizan_action.judges.protocol import Chat, Judge
from mizan_action.manifests.project import Price

# Standard rates for text, images and video, as of 2026-12-25. docs/judges.md says where they come from.
PRICES = {
    "gemini-3.5-flash": Price(input=1.5, output=9),
    "gemini-3.5-flash-lite": Price(input=0.3, output=2.5),
    "gemini-3.1-flash-lite": Price(input=0.25, output=1.5),
}
"""US dollars for a million tokens, by model id."""

BATCH_SHARE = 0.5
"""Of those prices, in batch prediction."""

_FREE = Price(input=0, output=0)
_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_MEDIA_FILE = 1_000
_TOKENS_PER_REPLY = 300


def price_of(judge: Judge, overrides: Mapping[str, Price]) -> Price | None:
    """None if unknown. A repository's price may be listed under the judge's whole name or its model id."""
    if judge.smoke_test:
        return _FREE
    model = judge.name.partition(":")[2].removeprefix("models/") or judge.name.rpartition("/")[2]
    return overrides.get(judge.name) or overrides.get(model) or PRICES.get(model)


def cost_of(price: Price, input_tokens: float, output_tokens: float) -> float:
    return (price.input * input_tokens + price.output * output_tokens) / 1_000_000


def estimated_tokens(request: Chat) -> tuple[int, int]:
    """Input and output, roughly."""
    examples = sum(len(request.user_text(shot.prompt)) + len(json.dumps(shot.reply)) for shot in request.shots)
    earlier = sum(len(turn.text) for turn in request.earlier)
    characters = len(request.system) + len(request.user_text(request.prompt)) + examples + earlier
    return characters // _CHARACTERS_PER_TOKEN + len(request.media) * _TOKENS_PER_MEDIA_FILE, _TOKENS_PER_REPLY

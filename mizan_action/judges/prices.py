"""What judges charge, and what a request is likely to use."""

import json
from collections.abc import Mapping

from mizan_action.judges.protocol import Chat, Judge
from mizan_action.manifests.model_names import backends
from mizan_action.manifests.project import Price

BATCH_SHARE = 0.5
"""The share of its usual price that a call costs in batch prediction."""

_FREE = Price(input=0, output=0)
_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_MEDIA_FILE = 1_000
_TOKENS_PER_REPLY = 300


def price_of(judge: Judge, overrides: Mapping[str, Price]) -> Price | None:
    """The judge's price, or None if it is unknown. A repository may list one under the whole name or the model id."""
    if judge.smoke_test:
        return _FREE
    model = judge.name.partition(":")[2].removeprefix("models/") or judge.name.rpartition("/")[2]
    listed = (backend.prices[model] for backend in backends().values() if model in backend.prices)
    return overrides.get(judge.name) or overrides.get(model) or next(listed, None)


def cost_of(price: Price, input_tokens: float, output_tokens: float) -> float:
    return (price.input * input_tokens + price.output * output_tokens) / 1_000_000


def estimated_tokens(request: Chat) -> tuple[int, int]:
    """A rough count of the tokens that the request will send, and of those that it will get back."""
    examples = sum(len(request.user_text(shot.prompt)) + len(json.dumps(shot.reply)) for shot in request.shots)
    earlier = sum(len(turn.text) for turn in request.earlier)
    tools = len(json.dumps(request.tools)) if request.tools else 0
    characters = len(request.system) + len(request.user_text(request.prompt)) + examples + earlier + tools
    return characters // _CHARACTERS_PER_TOKEN + len(request.media) * _TOKENS_PER_MEDIA_FILE, _TOKENS_PER_REPLY

"""The `conversation` block of an eval set."""

from typing import Annotated

from pydantic import Field

from mizan_action.manifests.base import Model
from mizan_action.manifests.effects import Hashed, Loosens

MESSAGES, TRANSCRIPT = "messages", "transcript"
"""The columns that hold a conversation as a list, and as text."""
MOST_TURNS = 100


class Conversation(Model):
    """Each case is several turns with the target. Give turns or goal."""

    turns: Annotated[str, Hashed.NO, Loosens.BY_RULE] = ""
    """The column that lists the user's messages."""
    goal: Annotated[str, Hashed.NO, Loosens.BY_RULE] = ""
    """The column that says what the user wants. A model plays that user."""
    max_turns: Annotated[int, Hashed.NO, Loosens.BY_RULE] = Field(default=6, ge=1, le=MOST_TURNS)
    """With goal: the most messages that the user sends."""
    model: Annotated[str, Hashed.NO, Loosens.BY_RULE] = ""
    """With goal: the model that plays the user. By default it is the set's judge."""

    @property
    def column(self) -> str:
        return self.turns or self.goal

    def __str__(self) -> str:
        keys = self.model_dump(by_alias=True, exclude_defaults=True)
        return "{" + ", ".join(f"{key}: {value}" for key, value in keys.items()) + "}"

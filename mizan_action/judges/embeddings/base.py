"""What embedding models share. They pass for judges, so that their calls are paced, cached and budgeted alike."""

import base64
import math
import struct
from collections.abc import Sequence
from typing import ClassVar

from mizan_action.judges.protocol import BadReply, Judge


class Embedder(Judge):
    """Is asked a `Chat` whose prompt is the text, and replies with its vector, `packed`."""

    is_free: ClassVar[bool] = False
    """It runs on this machine, so its work is no call, and is outside the budget."""


def packed(vector: Sequence[float]) -> str:
    """Scaled to a length of one, as base 64. Raises `BadReply` for a vector that points nowhere."""
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise BadReply("The embedding model gave a vector that is empty, all zero or not a number.")
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *(each / length for each in vector))).decode()


def unpacked(text: str) -> Sequence[float]:
    data = base64.b64decode(text)
    return struct.unpack(f"<{len(data) // 4}f", data)

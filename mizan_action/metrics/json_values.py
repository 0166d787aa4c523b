"""Comparing JSON values by what they mean."""

from collections.abc import Hashable
from typing import Any
from unicodedata import normalize


def comparable(value: Any) -> Hashable:
    """Equal for equal JSON: the order of keys is free, 1 is 1.0, true is not 1, and text is in Unicode's form NFC."""
    if isinstance(value, dict):
        return frozenset((comparable(key), comparable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(comparable(item) for item in value)
    if isinstance(value, str):
        return normalize("NFC", value)
    return (bool, value) if isinstance(value, bool) else value

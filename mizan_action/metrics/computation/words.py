"""Splitting text of any script into words. Where a script puts no spaces between them, each character is one."""

import re
from functools import cache
from typing import Any
from unicodedata import normalize

_ascii_words = re.compile("[a-z0-9]+").findall

_LETTER = r"[\p{L}\p{Nd}\p{Nl}]"
# Unicode's line-breaking classes name these scripts: Chinese, Japanese, Yi, and those of South East Asia.
_UNSPACED = rf"[{_LETTER}&&[\p{{Han}}\p{{Hira}}\p{{Kana}}\p{{lb=ID}}\p{{lb=CJ}}\p{{lb=SA}}\p{{Java}}\p{{Bali}}]]"
_CHARACTER = rf"{_UNSPACED}\p{{M}}*"
_WORD = rf"{_CHARACTER}|{_LETTER}[[{_LETTER}\p{{M}}]--{_UNSPACED}]*"
# Dashes and quotation marks that English uses too are left to BLEU's own rules, so that its scores stay sacrebleu's.
_SET_APART = rf"({_CHARACTER}|[\p{{P}}--[\x00-\xff\u2000-\u206f]])\u200b?"


@cache
def _compiled(pattern: str) -> Any:
    import regex

    return regex.compile(pattern, regex.VERSION1)


def split_words(text: str) -> list[str]:
    """ROUGE's words: runs of letters and digits, in lower case."""
    if text.isascii():
        return _ascii_words(text.lower())
    return list(_compiled(_WORD).findall(normalize("NFC", normalize("NFD", text).casefold())))


def spaced(text: str) -> str:
    """Puts spaces between words for BLEU, which splits only at spaces and at ASCII punctuation."""
    return text if text.isascii() else str(_compiled(_SET_APART).sub(r" \1 ", normalize("NFC", text)))

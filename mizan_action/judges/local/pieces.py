"""Dividing text for the task models, which read a few hundred tokens at a time. Nothing is left out."""

import re
from collections.abc import Callable, Iterator

Count = Callable[[str], int]
"""The number of tokens in a text."""

_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Jr", "Sr", "Inc", "Ltd", "vs", "approx")
_NO_ABBREVIATION = "".join(rf"(?<!\b{word}\.)" for word in (*_ABBREVIATIONS, "[a-z]"))
_SENTENCE_END = re.compile(rf"(?<=[.!?]){_NO_ABBREVIATION}\s+|(?<=[.!?][\"')\u201d])\s+|\s*\n\s*", re.IGNORECASE)
_LIST_MARKER = re.compile(r"^[ \t]*(?:[-*\u2022]|#+|\d{1,2}[.)])[ \t]+", re.MULTILINE)
# Each is a whole sentence, so that no claim can hide behind one.
_COURTESY = re.compile(
    r"(hi|hello|sure|certainly|of course|(good|great) question|you(.| a)re welcome|have a (good|great|nice) day"
    r"|thank(s| you)( for (asking|your question|getting in touch|reaching out))?"
    r"|(i(.| a)m )?(happy|glad) to help|(i )?hope (this|that) helps"
    r"|(please )?let (me|us) know if you (need anything else|have (any )?(other |more |further )?questions)"
    r"|is there anything else( (i|we) can help( you)? with)?)\W*",
    re.IGNORECASE,
)
_FEWEST_WORDS = 3


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


def claims(response: str, count: Count, most: int) -> list[str]:
    """Its sentences, without courtesies. One as short as "Yes." says nothing alone, so it joins its neighbour."""
    found: list[str] = []
    for sentence in sentences(_LIST_MARKER.sub("", response)):
        if _COURTESY.fullmatch(sentence) or not re.search(r"\w", sentence):
            continue
        if found and min(len(found[-1].split()), len(sentence.split())) < _FEWEST_WORDS:
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return [part for claim in found for part in _fitted(claim, count, most)]


def pieces(text: str, count: Count, most: int) -> list[str]:
    """Runs of whole sentences. Each begins with the last of the one before, so that neighbours are read together."""
    runs: list[list[tuple[str, int]]] = [[]]
    for part in (part for sentence in sentences(text) for part in _fitted(sentence, count, most // 2)):
        size = count(part)
        if sum(tokens for _, tokens in runs[-1]) + size > most:
            runs.append(runs[-1][-1:])
        runs[-1].append((part, size))
    return [" ".join(part for part, _ in run) for run in runs if run]


def _fitted(text: str, count: Count, most: int) -> Iterator[str]:
    if len(text) < 2 or count(text) <= most:
        yield text
        return
    middle = len(text) // 2
    cut = max(text.rfind(" ", middle // 2, middle + 1), 0) or middle
    for half in (text[:cut], text[cut:]):
        yield from _fitted(half.strip(), count, most)

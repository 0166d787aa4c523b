"""ROUGE, with the results of the rouge-score package on English.

The longest common subsequence is found bit-parallel (Hyyrö, 2004): one integer holds a whole column of the usual
table, with a bit for each word of the reference.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from mizan_action.metrics.base import MetricError
from mizan_action.metrics.computation.words import split_words

Words = Sequence[str]

MOST_WORD_PAIRS = 50_000**2
"""The time and the memory of a subsequence search grow with the product of the two lengths."""

_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Overlap(NamedTuple):
    shared: int
    in_response: int
    in_reference: int

    @property
    def precision(self) -> float:
        return self.shared / max(self.in_response, 1)

    @property
    def recall(self) -> float:
        return self.shared / max(self.in_reference, 1)

    @property
    def f_measure(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall) if self.shared else 0.0


def _counted(response: Iterable[object], reference: Iterable[object]) -> Overlap:
    ours, theirs = Counter(response), Counter(reference)
    return Overlap((ours & theirs).total(), ours.total(), theirs.total())


class _Table:
    """All lines of the reference side by side, with an empty bit before each so that no carry joins two."""

    def __init__(self, lines: Sequence[Words], response: Words) -> None:
        self.length = sum(map(len, lines))
        if self.length * len(response) > MOST_WORD_PAIRS:
            raise MetricError(
                f"Texts of {len(response):,} and {self.length:,} words are too long for rougeL and rougeLsum, which "
                "take up to 50,000 by 50,000. Use rouge1 or rouge2, or split the case."
            )
        self._slots = [word for line in lines for word in ("", *line)]
        self._bytes = len(self._slots) // 8 + 1
        places: defaultdict[str, bytearray] = defaultdict(lambda: bytearray(self._bytes))
        wanted = {"", *response}
        for index, word in enumerate(self._slots):
            if word in wanted:
                places[word][index // 8] |= 1 << index % 8
        self._places = {word: int.from_bytes(places.pop(word), "little") for word in list(places)}
        self._filled = ((1 << len(self._slots)) - 1) ^ self._places.get("", 0)
        self._line_ends = self._mirrored(self._filled & ~(self._filled >> 1))

    def _columns(self, words: Words) -> Iterator[int]:
        """After each word: a zero at each word of the reference that makes the subsequence longer."""
        column = self._filled
        for word in words:
            if matches := column & self._places.get(word, 0):
                column = ((column + matches) | (column - matches)) & self._filled
            yield column

    def longest(self, words: Words) -> int:
        return self.length - deque(chain([self._filled], self._columns(words)), maxlen=1)[0].bit_count()

    def matched(self, lines: Sequence[Words]) -> list[str]:
        """The reference's words that are in the longest subsequence of their own line and any of `lines`."""
        found = 0
        for line in lines:
            # Every line of the reference is traced back at once. Mirrored, a carry runs towards a line's start.
            cursors = self._line_ends
            for word, column in zip(reversed(line), reversed(list(self._columns(line))), strict=True):
                places = self._places.get(word, 0)
                passable = self._mirrored(column & ~places)
                cursors = (cursors + passable) & ~passable
                taken = cursors & self._mirrored(places)
                found |= taken
                cursors += taken
        bits = f"{found:0{8 * self._bytes}b}"
        return [word for word, bit in zip(self._slots, bits, strict=False) if bit == "1"]

    def _mirrored(self, bits: int) -> int:
        return int.from_bytes(bits.to_bytes(self._bytes, "little").translate(_MIRRORED_BYTES), "big")


def _subsequence(response: str, reference: str) -> Overlap:
    words = split_words(response)
    table = _Table([split_words(reference)], words)
    return Overlap(table.longest(words), len(words), table.length)


def _subsequences_by_line(response: str, reference: str) -> Overlap:
    ours, theirs = (list(filter(None, map(split_words, text.split("\n")))) for text in (response, reference))
    words = list(chain.from_iterable(ours))
    table = _Table(theirs, words)
    return _counted(words, table.matched(ours))._replace(in_reference=table.length)


OVERLAPS: dict[str, Callable[[str, str], Overlap]] = {
    "rouge1": lambda response, reference: _counted(split_words(response), split_words(reference)),
    "rouge2": lambda response, reference: _counted(pairwise(split_words(response)), pairwise(split_words(reference))),
    "rougeL": _subsequence,
    "rougeLsum": _subsequences_by_line,
}

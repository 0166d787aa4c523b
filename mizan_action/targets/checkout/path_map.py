"""Turning paths into the head's folders into paths into the base's."""

import os
import re
from pathlib import Path


class PathMap:
    def __init__(self, head: Path, base: Path) -> None:
        self.moves: dict[str, str] = {}
        self._head = head
        self.add(base, base)  # The temporary folder may lie within the head's checkout.
        self.add(head, base)
        # The shell's name for the working directory, which differs if the way there leads through a link.
        typed = Path(os.environ.get("PWD", head))
        for alias in (typed, *typed.parents):
            if alias.is_absolute() and alias.resolve() == head:
                self.add(alias, base)

    def add(self, old: Path, new: Path) -> None:
        self.moves[str(old)] = str(new)
        longest_first = sorted(self.moves, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<![\w.~}})])({'|'.join(map(re.escape, longest_first))})(?![\w.-])(/[\w.-]+)?")

    def text(self, text: str) -> str:
        if not any(old in text for old in self.moves):
            return text
        # A path may only pass through the checkout, on its way to a folder beside it.
        return self._pattern.sub(self._moved, text.replace(f"{self._head}/../", f"{self._head.parent}/"))

    def content(self, content: bytes) -> bytes:
        """A file's bytes with their paths mapped. A binary file is left alone, since a longer path would break it."""
        return content if b"\0" in content else os.fsencode(self.text(os.fsdecode(content)))

    def path(self, path: Path) -> Path | None:
        """The mapped path, or None if it is in none of the mapped folders."""
        old = next((folder for folder in (path, *path.parents) if str(folder) in self.moves), None)
        return old and self.moves[str(old)] / path.relative_to(old)

    def destination(self, folder: Path, target: Path) -> Path:
        """Where `target`, from a folder of the head's, must lead for the base. It may come back by way of a link."""
        direct = Path(os.path.normpath(folder / target))
        return self.path(direct) or self.path(Path(os.path.realpath(direct))) or direct

    def _moved(self, found: re.Match[str]) -> str:
        old, rest = found[1], found[2] or ""
        new = self.moves[old]
        # In a checkout at /app, "/app/login" is more likely a URL's path than a file's.
        is_other = old.count("/") == 1 and not (os.path.lexists(old + rest) or os.path.lexists(new + rest))
        return found[0] if is_other else new + rest

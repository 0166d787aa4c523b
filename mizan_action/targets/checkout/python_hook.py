"""Runs as `sitecustomize` in each Python of the base's side, so that no import comes from the head's checkout.

An editable install in a Python that is no virtual environment cannot be copied, so it is redirected here.
The target's Python may be an old one and has no Mizan, so this file keeps to the standard library of 3.7.
"""

# Importing pathlib or typing would slow every start.
# ruff: noqa: PTH110, PTH120

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Redirection:
    def __init__(self, moves: dict[str, str]) -> None:
        self.moves = sorted(moves.items(), reverse=True)

    def moved(self, path: str) -> str:
        real = os.path.realpath(path) + os.sep
        for old, new in self.moves:
            if real.startswith(old + os.sep):
                return path if old == new else (new + real[len(old) :]).rstrip(os.sep)
        return path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """What the other finders find, but in the base's checkout."""
        others = sys.meta_path[[id(finder) for finder in sys.meta_path].index(id(self)) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in others if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        folders = list(spec.submodule_search_locations or ())
        if spec.has_location and spec.origin and self.moved(spec.origin) != spec.origin:
            from importlib.util import spec_from_file_location

            if not os.path.exists(self.moved(spec.origin)):
                raise ModuleNotFoundError(f"No module named {name!r} at the base", name=name)
            return spec_from_file_location(name, self.moved(spec.origin))
        if list(map(self.moved, folders)) != folders:
            spec.submodule_search_locations = list(map(self.moved, folders))
        return spec


def redirect(moves: dict[str, str]) -> None:
    redirection = Redirection(moves)
    sys.path[:] = [redirection.moved(entry) for entry in sys.path if entry != os.path.dirname(__file__)]
    sys.meta_path.insert(0, redirection)
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # The one that this file hides.
    except ImportError:
        sys.modules[__name__] = ours

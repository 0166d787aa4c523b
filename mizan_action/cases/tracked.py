"""Which files git tracks, in a real checkout or in a temporary one of another commit."""

import os
import tempfile
from functools import lru_cache
from pathlib import Path

from mizan_action.support.git import try_git


def tracked_files(root: Path) -> frozenset[Path]:
    """The files that git tracks under `root`. There are none if git is missing or `root` is in no repository."""
    if tree := _temporary_tree(root):
        return _as_checked_out(tree)
    names = try_git(root, "ls-files", "-z", "--recurse-submodules")
    return frozenset(root / name for name in names.split("\0") if name)


def _temporary_tree(root: Path) -> Path | None:
    """The folder that `checked_out` made, if `root` is in one."""
    temporary = Path(tempfile.gettempdir()).resolve()
    trees = (folder for folder in (root, *root.parents) if folder.match("mizan-*/tree"))
    return next((tree for tree in trees if tree.parent.parent == temporary), None)


@lru_cache(maxsize=8)
def _as_checked_out(tree: Path) -> frozenset[Path]:
    """The files of a temporary checkout. They are listed once, before a target's ignored files are linked in."""
    return frozenset(Path(folder, name) for folder, _, names in os.walk(tree) for name in names)

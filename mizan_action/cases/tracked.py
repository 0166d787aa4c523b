"""Which files git tracks, in a real checkout or in a temporary one of another commit."""

import tempfile
from functools import cached_property
from pathlib import Path

from mizan_action.sources.git import GitError, git


class TrackedFiles:
    """Holds nothing where git is missing or `root` is in no repository."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._tree = _temporary_tree(root)

    def __contains__(self, path: Path) -> bool:
        """`path` has its symbolic links resolved, so a tracked link to an untracked file is not tracked."""
        # The index of a temporary checkout lists a submodule, and not its files.
        return path in self._listed or (self._tree is not None and not self._listed.isdisjoint(path.parents))

    @cached_property
    def _listed(self) -> frozenset[Path]:
        try:
            names = _in_index(self._tree) if self._tree else git(self._root, "ls-files", "-z", "--recurse-submodules")
        except GitError:
            return frozenset()
        return frozenset((self._tree or self._root) / name for name in names.split("\0") if name)


def _temporary_tree(root: Path) -> Path | None:
    """`checked_out` leaves no .git, but keeps the commit's index beside the tree, whatever is added to that later."""
    for folder in (root, *root.parents):
        if (folder / ".git").exists():
            return None
        if folder.name == "tree" and folder.parent.name.startswith("mizan-") and folder.with_name("index").is_file():
            return folder
    return None


def _in_index(tree: Path) -> str:
    """git reads an index only from within a repository, so it is given an empty one."""
    with tempfile.TemporaryDirectory() as scratch:
        env = {"GIT_DIR": scratch, "GIT_INDEX_FILE": str(tree.with_name("index"))}
        git(Path(scratch), "init", "--quiet", "--bare", "--template=", env=env)
        return git(Path(scratch), "ls-files", "-z", env=env)

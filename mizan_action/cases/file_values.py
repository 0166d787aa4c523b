"""`{file: PATH}` as a value: the text of a file of the repository."""

import os
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from mizan_action.cases.case import Case
from mizan_action.cases.values import as_json, as_typed, cell_value
from mizan_action.manifests.text_files import open_text, resolve_inside
from mizan_action.support import limits
from mizan_action.support.findings import Finding, Unreadable
from mizan_action.support.git import try_git
from mizan_action.support.text import one_line


class UnreadFile(dict[str, Any]):
    """A `{file: PATH}` that stays data, because its file cannot be read. No member may score it."""

    finding: Finding


def named_file(value: Any) -> str | None:
    """The PATH of `{file: PATH}`. None for any other value."""
    return as_json(as_typed(value)["file"]) if isinstance(value, dict) and value.keys() == {"file"} else None


def file_text(path: Path, root: Path) -> str:
    """The file's text, up to one character more than a value may hold."""
    with open_text(path, path.relative_to(root).as_posix()) as stream:
        return stream.read(limits.FIELD_BYTES + 1)


class FileValues:
    """Reads the files that cases name. Only what git tracks is read, so that no case can name a job's secrets."""

    def __init__(self, root: Path, media_columns: frozenset[str]) -> None:
        self._root = root
        self._media_columns = media_columns
        self._tracked = _tracked_files(root)

    def fill_in(self, case: Case) -> None:
        for column, value in case.values.items():
            if (name := named_file(value)) is not None:
                try:
                    case.values[column] = self._value(case, column, name)
                except Unreadable as unreadable:
                    case.values[column] = unread = UnreadFile(value)
                    fault = unreadable.finding
                    message = f"'{column}' cannot be read from '{one_line(name, 200)}'. {fault.message}"
                    unread.finding = case.place.warning("file-value", message, fault.fix)

    def _value(self, case: Case, column: str, name: str) -> Any:
        path = resolve_inside(self._root, case.folder, name, case.place)
        if path not in self._tracked:  # Links are resolved, so a tracked one cannot lead to an untracked file.
            raise Unreadable(case.place.error("file-value", "git does not track it.", "Add it with 'git add'."))
        if column in self._media_columns or column in case.media_columns:
            return name
        return cell_value(file_text(path, self._root), column, case.place)


def _tracked_files(root: Path) -> frozenset[Path]:
    """The files that git tracks under `root`, which may be a temporary checkout. With no git, there are none."""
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

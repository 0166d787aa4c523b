"""Opening the text files that users commit, and keeping their paths inside the repository."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from mizan_action.support.findings import Finding, Place, Unreadable, did_you_mean
from mizan_action.support.text import shortened

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAVE_AS_UTF8 = "Save it with the UTF-8 encoding; from a spreadsheet, as 'CSV UTF-8'."


@contextmanager
def open_text(path: Path, name: str) -> Iterator[TextIO]:
    """Open a UTF-8 file. Whatever stops it being read as text is raised as `Unreadable`."""
    place = Place(name)
    try:
        with path.open("rb") as raw:
            if fault := _not_text(raw.peek(len(_LFS_POINTER)), place):
                raise Unreadable(fault)
            yield io.TextIOWrapper(raw, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable(place.error("not-utf8", "The file is not UTF-8 text.", _SAVE_AS_UTF8)) from None
    except OSError as error:
        message = f"Cannot read the file: {error.strerror}."
        raise Unreadable(place.error("unreadable-file", message, "Check its path and permissions.")) from None


def _not_text(start: bytes, place: Place) -> Finding | None:
    if start.startswith(_LFS_POINTER):
        fix = "Run 'git lfs pull', or set 'lfs: true' on actions/checkout."
        return place.error("lfs-pointer", "This is a Git LFS pointer, not the file.", fix)
    if start.startswith(_WORKBOOKS):
        return place.error("workbook", "This is a workbook or an archive, not text.", "Save the sheet as 'CSV UTF-8'.")
    if b"\0" in start[:4]:
        return place.error("not-utf8", "The file is not UTF-8 text: it may be UTF-16.", _SAVE_AS_UTF8)
    return None


def resolve_inside(root: Path, folder: Path, relative: str, place: Place) -> Path:
    """The file that `relative` names from `folder`, which must exist under `root`, symlinks resolved."""
    path = _contained(root, folder, relative, place)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        message = f"There is no file '{shortened(relative, 200)}'."
        raise Unreadable(place.error("missing-file", message, _path_hint(root, folder, relative, path)))
    return path


def glob_inside(root: Path, folder: Path, pattern: str, place: Place) -> list[Path]:
    """The files that a path or a glob names, in order and at least one. As in a shell, `*` skips hidden files."""
    literal = _contained(root, folder, pattern, place)
    if os.path.isfile(literal) or not set(pattern) & set("*?["):  # noqa: PTH113
        return [resolve_inside(root, folder, pattern, place)]
    found = [path for path in matches(root, folder, pattern, place) if not path.name.startswith((".", "~$"))]
    files = [os.path.relpath(path, folder) for path in sorted(found) if path.is_file()]
    if not files:
        fix = "A path starts from the folder of the file that names it, and '**' crosses folders."
        raise Unreadable(place.error("empty-glob", f"'{shortened(pattern, 200)}' matches no file.", fix))
    return [resolve_inside(root, folder, file, place) for file in files]


def matches(root: Path, folder: Path, pattern: str, place: Place) -> Iterator[Path]:
    """The files and folders that a glob matches, lazily."""
    _contained(root, folder, pattern, place)
    try:
        yield from folder.glob(f"{pattern}/*" if pattern.endswith("**") else pattern)
    except (ValueError, IndexError, NotImplementedError, OSError):
        fix = "Write a relative path in which '**' stands alone, as in cases/**/*.csv."
        raise Unreadable(place.error("empty-glob", f"'{shortened(pattern, 200)}' is not a glob.", fix)) from None


def _contained(root: Path, folder: Path, relative: str, place: Place) -> Path:
    try:
        path = (folder / relative).resolve()
    except (OSError, RuntimeError, ValueError):
        path = root
    # A checkout's .git holds the job's token, which must not reach a judge or a report.
    if not path.is_relative_to(root) or ".git" in map(str.lower, path.relative_to(root).parts):
        message = f"'{shortened(relative, 200)}' leads out of the repository's files."
        raise Unreadable(place.error("path-outside", message, "Move the file into the repository."))
    return path


def _path_hint(root: Path, folder: Path, relative: str, path: Path) -> str:
    start = "the repository's root" if folder == root else "the folder of the file that names it"
    hint = f"This path starts from {start}."
    if "\\" in relative:
        return "Write paths with forward slashes."
    if "://" in relative:
        return "Commit the file and name its path: URLs are not fetched."
    with suppress(OSError, ValueError):
        if path.is_dir():
            return "Name a file, or a glob such as cases/*.csv."
        if (root / relative).is_file():
            return f"{hint} Did you mean '{os.path.relpath(root / relative, folder)}'?"
        if near := did_you_mean(path.name, sorted(entry.name for entry in path.parent.iterdir())[:200]):
            # Only the names are compared, but the answer is a whole path, to be typed in place of this one.
            return near.replace("'", f"'{relative[: relative.rfind('/') + 1]}", 1)
    return hint

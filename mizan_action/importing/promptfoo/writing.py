"""Putting an import on disk."""

import json
import os
from pathlib import Path
from typing import Any

from mizan_action.importing.promptfoo.nunjucks import dump
from mizan_action.manifests.writer import dump_yaml, replace_text
from mizan_action.support.errors import MizanError
from mizan_action.support.text import one_line


def set_text(header: list[str], spec: dict[str, Any]) -> str:
    comments = "".join(f"# {''.join(filter(str.isprintable, one_line(line, 700)))}\n" for line in header)
    return comments + dump_yaml(json.loads(dump(spec)))


def write_files(root: Path, files: dict[str, str], *, force: bool) -> None:
    """Writes none of them if one would replace a file that differs."""
    try:
        differing = [
            name for name, text in files.items() if os.path.lexists(root / name) and not _holds(root / name, text)
        ]
        if differing and not force:
            fix = "Choose another name with --name, or replace with --force."
            raise MizanError(f"Nothing was written, because it would replace {', '.join(differing)}. {fix}")
        # The sets come last, so that none names a file that is not there.
        for name, text in reversed(files.items()):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            replace_text(root / name, text, 0o644)
    except OSError as error:
        raise MizanError(f"Cannot write {error.filename}: {error.strerror}.") from None


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()

"""The Pythons that a program may use, and the ways in which they could still import the head's code."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mizan_action.targets.changes import is_source
from mizan_action.targets.checkout.builds import same_content
from mizan_action.targets.checkout.path_map import PathMap
from mizan_action.targets.processes import Program

SITE_FOLDERS = "import sys; print(*(p for p in sys.path if p.endswith('-packages')), sep='\\n')"
"""A Python program that prints where packages are installed."""

_PYTHON = re.compile(r"(python|pypy)[\d.]*(\.exe)?")
_WORD = re.compile(r"[^\s\"'=;&|()<>!#]+")
_IGNORES_PYTHONPATH = re.compile(
    r"python[\d.]*(\s+-\w+)*\s+-[A-Za-z]*[IE]\b"
    r"|PYTHONPATH=(?!\S*\$\{?PYTHONPATH)|\benv\s+(-i|-u\s*PYTHONPATH)|unset PYTHONPATH"
)


def located(word: str, program: Program) -> Path | None:
    """The file that `word` would start."""
    found = shutil.which(program.folder / word if os.sep in word else word, path=program.environment.get("PATH"))
    return Path(os.path.normpath(found)) if found else None


def script_text(program: Program) -> str:
    """The command, with the start of each launcher or shell script that it names."""
    texts = [" ".join(program.command)]
    for file in filter(None, [located(program.command[0], program), *(program.folder / w for w in program.command)]):
        with suppress(OSError, ValueError):
            if file.is_file():
                with file.open("rb") as stream:
                    start = os.fsdecode(stream.read(1 << 14))
                is_shell = file.suffix == ".sh" or re.match(r"#!.*sh\b", start)
                texts.append(start if is_shell else start.partition("\n")[0] if start.startswith("#!") else "")
    return "\n".join(texts)


def interpreters(program: Program) -> list[Path]:
    """The Pythons that the program names, or if it names none, those that are on PATH or were activated."""
    words = [*program.command, *_WORD.findall(script_text(program))]
    named = [located(word, program) for word in dict.fromkeys(words) if _PYTHON.fullmatch(Path(word).name)]
    activated = f"{program.environment.get('VIRTUAL_ENV') or '.venv'}/bin/python"
    unnamed = (located(word, program) for word in ("python3", "python", activated))
    return list(dict.fromkeys(filter(None, named if any(named) else unnamed)))


def virtual_environments(program: Program) -> set[Path]:
    folders = (python.parent.parent for python in interpreters(program))
    return {folder for folder in folders if (folder / "pyvenv.cfg").exists()}


def leads_to_head(site: Path, path_map: PathMap) -> bool:
    """Whether `site` holds an editable install of the head's checkout, by a .pth file, a finder or a link."""
    for entry in site.iterdir():
        with suppress(OSError):
            if entry.is_symlink() and path_map.path(real := entry.resolve()) not in (None, real):
                return True
            if entry.suffix in (".pth", ".py", ".egg-link") and path_map.content(text := entry.read_bytes()) != text:
                return True
    return False


def ignores_pythonpath(program: Program) -> bool:
    return bool(_IGNORES_PYTHONPATH.search(script_text(program)))


def installed_copies(
    site: Path, changed: Sequence[str], head: Path, base: Path, program: Program, *, is_set_up: bool
) -> Iterator[str]:
    """The changed files of which `site` holds one copy for both sides, as after `pip install .`."""
    own, first = list(_installed_from(site, head, base)), _searched_first(program)
    own_names, own_folders = {file.name for file in own}, {file.parts[0] for file in own}
    is_compiled = any(file.suffix in (".so", ".pyd") for file in own)
    for name in changed:
        parts = Path(name).parts
        if any(base.joinpath(*parts[:at]) in first and (site / parts[at]).exists() for at in range(len(parts))):
            continue
        copies = [site.joinpath(*parts[at:]) for at in range(len(parts))]
        is_bases = any(same_content(copy, base / name) for copy in copies)
        is_heads = not is_bases and any(same_content(copy, head / name) for copy in copies)
        is_packaged = not own_folders.isdisjoint(parts) or (is_source(name) and (is_compiled or parts[-1] in own_names))
        if is_heads or (is_packaged and not (is_set_up and is_bases)):
            yield name


def stale_copies(program: Program, files: Iterable[str], head: Path) -> Iterator[str]:
    """The files of the checkout of which the program's environment holds another version, from `pip install .`."""
    first, sources = _searched_first(program), [head / name for name in files if name.endswith(".py")]
    for site in (site for folder in virtual_environments(program) for site in folder.glob("lib/*/site-packages")):
        for copy in _installed_from(site, head, None):
            own = [file for file in sources if file.parts[-len(copy.parts) :] == copy.parts]
            is_used = own and not any((folder / copy).exists() for folder in first) and (site / copy).is_file()
            if is_used and all(file.is_file() and file.read_bytes() != (site / copy).read_bytes() for file in own):
                yield own[0].relative_to(head).as_posix()


def _installed_from(site: Path, head: Path, base: Path | None) -> Iterator[Path]:
    """The files that an installer copied from the head's checkout, as paths from `site`."""
    for origin in site.glob("*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, LookupError):
            record = json.loads(origin.read_bytes())
            source = Path(unquote(urlsplit(record["url"]).path)).resolve()
            is_heads = source.is_relative_to(head) and not (base and source.is_relative_to(base))
            # A wheel that is kept in the repository is more likely somebody else's package than a build.
            if "dir_info" in record and not record["dir_info"].get("editable") and is_heads:
                lines = origin.with_name("RECORD").read_text(encoding="utf-8").splitlines()
                files = (Path(line.partition(",")[0]) for line in lines if line)
                yield from (file for file in files if file.parts[0] not in ("..", origin.parent.name, "__pycache__"))


def _searched_first(program: Program) -> set[Path]:
    """The folders whose modules hide the installed ones, where the command is plain enough to tell."""
    python, *rest = program.command
    if ignores_pythonpath(program):
        return set()
    folders = list(filter(None, program.environment.get("PYTHONPATH", "").split(os.pathsep)))
    if _PYTHON.fullmatch(Path(python).name) and rest:
        folders += ["."] if rest[0] in ("-m", "-c") else [] if rest[0].startswith("-") else [f"{rest[0]}/.."]
    return {Path(os.path.normpath(program.folder / folder)) for folder in folders}

"""Telling changed files apart by their names."""

import re
from collections.abc import Sequence
from pathlib import PurePath

_DEPENDENCY_FILE = re.compile(
    r"""(^|/)(
        [^/]*(requirements|constraints)[^/]*\.(txt|in) | requirements/[^/]+\.(txt|in)
        | pyproject\.toml | setup\.(py|cfg) | Pipfile | pylock[^/]*\.toml | (environment|conda[^/]*)\.ya?ml | pixi\.toml
        | package\.json | [^/]*[-.]lock\.(json|ya?ml) | npm-shrinkwrap\.json | (?!mizan\.)[^/]+\.lock(b|file)?
        | go\.(mod|sum) | Cargo\.toml | Gemfile | composer\.json | pom\.xml | build\.gradle(\.kts)? | [^/]+\.csproj
        | Dockerfile[^/]* | (docker-)?compose[^/]*\.ya?ml | \.(python|node|ruby)-version | \.nvmrc | \.tool-versions
        | \.github/(workflows|actions)/.+
    )$""",
    re.VERBOSE,
)
_SOURCE_SUFFIXES = frozenset(
    {".py", ".pyx", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".go", ".rs", ".c", ".cc", ".cpp"}
    | {".h", ".java", ".kt", ".scala", ".cs", ".swift", ".rb", ".sh"}
)


def is_dependency_file(name: str) -> bool:
    """Whether the file says what is installed or how the job runs. Both sides run with the head's version of it."""
    return bool(_DEPENDENCY_FILE.search(name))


def is_source(name: str) -> bool:
    path = PurePath(name)
    return path.suffix in _SOURCE_SUFFIXES or "src" in path.parts


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")

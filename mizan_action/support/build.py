"""Which build of the package is running."""

import json
from importlib import metadata
from typing import NamedTuple

from mizan_action.version import __version__


class Build(NamedTuple):
    version: str
    commit: str
    date: str


def current_build() -> Build:
    """The installed version. An installer records the commit only when it installs from git, and never a date."""
    installed = next(iter(metadata.distributions(name="mizan-action")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    return Build(__version__, origin.get("vcs_info", {}).get("commit_id", "none")[:7], "unknown")

"""Lets a file of cases that no eval set names be run as a set."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mizan_action.manifests.base import API_VERSION
from mizan_action.manifests.evalset import EvalSet
from mizan_action.manifests.loader import Loaded
from mizan_action.manifests.yaml_values import YamlList, YamlMap


@dataclass(frozen=True)
class CaseFile:
    path: Path
    root: Path
    """The folder that the file's media must lie in."""

    @property
    def name(self) -> str:
        return self.path.relative_to(self.root).as_posix()

    def as_set(self, members_by_line: list[tuple[int, dict[str, Any]]]) -> Loaded[EvalSet]:
        """A set of these cases with the given members. A finding about a member points at the line given for it."""
        members, spec, data = YamlList(), YamlMap(), YamlMap()
        members += (member for _, member in members_by_line)
        members.lines = dict(enumerate(line for line, _ in members_by_line))
        spec |= {"cases": self.path.name, "members": members}
        metadata = {"id": self.name, "name": self.name, "version": "1.0.0", "assetClass": ""}
        data |= {"apiVersion": API_VERSION, "kind": "EvalSet", "metadata": metadata, "spec": spec}
        spec.lines["members"] = data.lines["spec"] = 1
        # A set's own path is never among its cases, so it must differ from the file's, which may be YAML too.
        return Loaded(EvalSet.model_validate(data), self.path.with_name(f"{self.path.name}.yaml"), self.name, data)


def case_file(name: str, root: Path) -> CaseFile:
    """The file that the user named. If it lies outside `root`, its own folder is taken as the root."""
    path = Path(name).expanduser().resolve()
    return CaseFile(path, root if path.is_relative_to(root) else path.parent)


def is_file(name: str) -> bool:
    """Whether what the user typed is the name of a file."""
    with suppress(OSError, RuntimeError):  # Prose can be too long for a name, or start with ~ and no user.
        return Path(name).expanduser().is_file()
    return False

"""Where the manifests of a folder lie. A symbolic link is never followed."""

from collections.abc import Iterator
from pathlib import Path

from mizan_action.manifests.pack import PACK_FILE


def pack_folders(root: Path) -> list[Path]:
    """Each folder in `packs/`, or else the root as the one pack."""
    if not _is_real_folder(root / "packs"):
        return [root]
    return sorted(filter(_is_real_folder, (root / "packs").iterdir()))


def yaml_files(folder: Path) -> list[Path]:
    if not _is_real_folder(folder):
        return []
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in (".yaml", ".yml") and is_real_file(path))


def manifest_paths(root: Path) -> Iterator[Path]:
    packs = pack_folders(root)
    for pack in packs:
        if is_real_file(pack / PACK_FILE):
            yield pack / PACK_FILE
        yield from yaml_files(pack / "templates")
        yield from yaml_files(pack / "evalsets")
    if root not in packs:
        yield from yaml_files(root / "evalsets")


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def is_real_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()

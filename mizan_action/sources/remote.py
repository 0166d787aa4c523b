"""Fetching the templates of a git repository into the pack cache, one folder for each commit.

Files are copied out of git's objects and nothing is checked out, so no symlink, filter, hook or submodule of the
source takes effect, and the bytes are the same on every machine.
"""

import logging
import re
import tempfile
from functools import partial
from pathlib import Path

from mizan_action.sources.git_urls import Remote
from mizan_action.sources.pack_templates import check_import_size
from mizan_action.support.errors import MizanError
from mizan_action.support.git import GitError, git, git_bytes, read_objects

log = logging.getLogger("mizan")

_REF = re.compile(r"(?!.*\.\.)\w[\w./+@-]*")
_TEMPLATE_FILE = r"templates/[^/\\]+\.(?i:ya?ml)"
_IN_PACKS = re.compile(rf"packs/(?!\.\.?/)[^/\\]+/{_TEMPLATE_FILE}")
_AT_ROOT = re.compile(_TEMPLATE_FILE)
_REGULAR_MODES = ("100644", "100755")
# Named outright, because a git hook that calls us has GIT_DIR set to the user's repository.
_HERE = "--git-dir=."


def snapshot_folder(cache: Path, remote: Remote, commit: str) -> Path:
    return cache / remote.cache_path / commit


def fetch(cache: Path, remote: Remote, ref: str = "") -> str:
    """Fetch a branch, tag or commit, fill its `snapshot_folder`, and give the commit. Raises `MizanError`."""
    if ref and not _REF.fullmatch(ref):
        raise MizanError(f"'{ref}' is not the name of a branch, a tag or a commit.")
    if remote.url.startswith(("http://", "git://")):
        log.warning("%s is fetched without encryption; prefer https or ssh", remote.url, extra={"once": True})
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetch-", dir=cache) as scratch:
            objects = Path(scratch)
            commit = _fetch_commit(objects, remote, ref or "HEAD")
            _keep(_template_files(objects, commit), snapshot_folder(cache, remote, commit), objects / "snapshot")
    except GitError as error:
        hint = " A ref is a branch, a tag or a commit's full id." if "remote ref" in str(error) else ""
        raise MizanError(f"Cannot fetch {remote.url}: {str(error).rstrip('.')}.{hint}") from None
    except OSError as error:
        raise MizanError(f"Cannot write the pack cache at {cache}: {error.strerror}. Set MIZAN_PACK_CACHE.") from None
    return commit


def _fetch_commit(objects: Path, remote: Remote, ref: str) -> str:
    git(objects, _HERE, "--work-tree=.", "init", "--quiet", "--template=")
    command = [_HERE, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"]
    try:
        git(objects, *command, "--depth=1", "--", remote.fetch_url, ref)
        fetched = "FETCH_HEAD"
    except GitError as error:
        if "unadvertised object" not in str(error):
            raise
        # Git's older protocol, still usual over SSH, gives out a past commit only as part of the history.
        git(objects, *command, "--", remote.fetch_url, "refs/heads/*:refs/fetched/*", "refs/tags/*:refs/tags/*")
        fetched = ref
    return git(objects, _HERE, "rev-parse", "--verify", f"{fetched}^{{commit}}")


def _template_files(objects: Path, commit: str) -> dict[str, bytes]:
    listing = git(objects, _HERE, "ls-tree", "-r", "-z", "--long", commit, "--", "packs", "templates")
    entries = [entry.split("\t", 1) for entry in listing.split("\0") if entry]
    wanted = _IN_PACKS if any(name.startswith("packs/") for _, name in entries) else _AT_ROOT
    blobs = {
        name: facts.split()[2:]
        for facts, name in entries
        if facts.startswith(_REGULAR_MODES) and wanted.fullmatch(name)
    }
    check_import_size([int(size) for _, size in blobs.values()])
    contents = read_objects(partial(git_bytes, objects, _HERE), [blob for blob, _ in blobs.values()])
    return dict(zip(blobs, contents, strict=True))


def _keep(files: dict[str, bytes], folder: Path, staging: Path) -> None:
    """Writes `files` so that `folder` appears whole or not at all. One that is already right is left alone."""
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock"):
        kept = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        if folder.is_dir() and kept == files:
            return
        staging.mkdir()
        for name, content in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
        if folder.exists():
            folder.rename(staging.with_name("replaced"))
        staging.rename(folder)

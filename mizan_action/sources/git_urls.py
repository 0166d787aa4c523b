"""The ways to name a git repository. Only what passes here reaches git's command line or a cache path."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from mizan_action.support.errors import MizanError
from mizan_action.support.redaction import without_logins

_SCHEMES = ("https", "http", "ssh", "git", "file")
_SCP_STYLE = re.compile(r"(?:(?P<user>[^@:/]+)@)?(?P<host>[^@:/]{2,}):(?!//)(?P<path>[^@:]+)")
_HOST = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]+)?")
_SEGMENT = re.compile(r"(?!\.\.?$)[A-Za-z0-9._~][A-Za-z0-9._-]*")
_LOGIN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._@-]*")


@dataclass(frozen=True)
class Remote:
    url: str
    """The URL without credentials, which is what is shown and stored."""
    fetch_url: str = field(repr=False)
    cache_path: Path
    """Its folder in the pack cache, as host/owner/repository."""


def is_git_source(source: str) -> bool:
    """Whether `source` is a URL, or starts with a host and is not on disk."""
    if "://" in source:
        return True
    first = source.partition("/")[0]
    starts_with_host = ("." in first and "/" in source) or _SCP_STYLE.fullmatch(source) is not None
    return starts_with_host and not source.startswith((".", "/")) and not os.path.exists(source)  # noqa: PTH110


def parse_remote(source: str) -> Remote:
    """Raises `MizanError`, which never quotes the source, since a malformed one may hide a secret anywhere."""
    source = source.strip().rstrip("/")
    if not source.isprintable():
        raise _invalid("it holds a control character")
    scp = _SCP_STYLE.fullmatch(source)
    if scp and (scp["user"] or not re.match(r"[0-9]+/", scp["path"])):  # host:8443/owner is a port
        _check_login(scp["user"])
        return Remote(source, source, _cache_path(scp["host"], scp["path"].removeprefix("/")))
    scheme, _, rest = (source if "://" in source else f"https://{source}").partition("://")
    scheme = scheme.lower()
    if scheme not in _SCHEMES:
        raise _invalid(f"its scheme must be one of {', '.join(_SCHEMES)}")
    authority, _, path = rest.partition("/")
    if scheme == "file":
        if authority:
            raise _invalid("a file URL starts file:/// and holds an absolute path")
        url = f"file:///{path}"
        return Remote(url, url, Path("file", hashlib.sha256(url.encode()).hexdigest()[:16]))
    credentials, _, host = authority.rpartition("@")
    if scheme == "ssh":
        # An SSH login is part of the address, and no secret.
        login = credentials.partition(":")[0]
        _check_login(login)
        url = f"ssh://{login}{'@' if login else ''}{host}/{path}"
        return Remote(url, url, _cache_path(host, path))
    url = f"{scheme}://{host}/{path}"
    return Remote(url, url if scheme == "git" else f"{scheme}://{rest}", _cache_path(host, path))


def without_credentials(source: str) -> str:
    """A source as it may be shown, whether or not it is well formed."""
    is_shorthand = "://" not in source and is_git_source(source) and not _SCP_STYLE.fullmatch(source)
    return source.rpartition("@")[2] if is_shorthand else without_logins(source)


def _check_login(login: str | None) -> None:
    if login and not _LOGIN.fullmatch(login):
        raise _invalid("its user name is malformed")


def _cache_path(host: str, path: str) -> Path:
    if not _HOST.fullmatch(host):
        raise _invalid("its host must be letters, digits, dots and hyphens, with an optional port")
    segments = path.removesuffix(".git").removesuffix("/").split("/")
    if not all(map(_SEGMENT.fullmatch, segments)):
        raise _invalid("each part of its path must be letters, digits, '.', '_' or '-', and not '..' or an option")
    return Path(host.lower().replace(":", "_"), *segments)


def _invalid(reason: str) -> MizanError:
    return MizanError(f"invalid git source: {reason}. One that works looks like github.com/owner/repository.")

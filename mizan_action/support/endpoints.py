"""The safeguard on Google endpoints: a stray variable must not send credentials to another host."""

import re

from mizan_action.support.errors import MizanError

ALLOW_CUSTOM = "MIZAN_ALLOW_CUSTOM_ENDPOINT"
BASE_URL_VARIABLES = ("GOOGLE_VERTEX_BASE_URL", "GOOGLE_GEMINI_BASE_URL")

# Narrower than a URL parser, so that no client can find another host in what passes.
_ENDPOINT = re.compile(
    r"(?:(?P<scheme>https?)://)?(?P<host>[a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(?::[0-9]{1,5})?(?P<path>/[\w./~-]*)?",
    re.ASCII,
)
_LOOPBACK = re.compile(r"localhost|127(\.[0-9]{1,3}){3}|\[::1\]")


def check_endpoint(variable: str, endpoint: str, *, allow_custom: bool, bare: bool) -> None:
    """Refuses an unsafe endpoint without showing it: it may hold a secret. A `bare` one is host[:port], not a URL."""
    if endpoint and (fault := _fault(endpoint, allow_custom, bare)):
        raise MizanError(f"refusing custom API endpoint in {variable}: {fault}")


def _fault(endpoint: str, allow_custom: bool, bare: bool) -> str:
    parts = _ENDPOINT.fullmatch(endpoint.lower())
    form = "a bare host[:port]" if bare else "an https:// URL with no user, query or fragment"
    if parts is None or (not parts["scheme"] and (parts["path"] or not bare)):
        return f"it must be {form}."
    if parts["scheme"] == "http" and not _LOOPBACK.fullmatch(parts["host"]):
        return f"http:// would send credentials in the clear. It must be {form}."
    if allow_custom:
        return ""
    if not f".{parts['host']}".endswith(".googleapis.com"):
        return f"{parts['host']} is not a googleapis.com host. To trust it with credentials, set {ALLOW_CUSTOM}=1."
    return f"it must be {form}." if bare and parts["scheme"] else ""

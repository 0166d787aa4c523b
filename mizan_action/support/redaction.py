"""Keeping secrets out of what a server or a command sends back."""

import base64
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

# Servers that need no key are given words such as "none" or "ollama", which also occur in honest text.
_SHORTEST_SECRET = 8
_LONGEST_WORDS = 20
_WORDS = re.compile(r"[A-Za-z][a-z]{0,11}([-_ ][a-z]{1,12})*|[A-Z_-]{1,12}")
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|credential|sig|dsn|^code$", re.IGNORECASE)


def redacted(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = _spellings(secret).sub("***", text)
    return text


def redacted_answer(text: str, keys: Iterable[str]) -> str:
    """A key such as "anything" or "not-needed" may be part of an honest answer, so it is hidden only in its header."""
    for key in keys:
        if len(key) <= _LONGEST_WORDS and _WORDS.fullmatch(key):
            text = text.replace(f"Bearer {key}", "Bearer ***") if len(key) >= _SHORTEST_SECRET else text
        else:
            text = redacted(text, [key])
    return text


def without_logins(text: str) -> str:
    """Drops the user and password of every URL, for text whose secrets we do not know."""
    return re.sub(r"(?<=://)\S*@", "", text)


def named_like_secrets(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """The values whose names suggest a secret. Others, such as a language, may be part of an honest answer."""
    return [value for name, value in pairs if _SECRET_NAME.search(name)]


def url_secrets(url: str) -> list[str]:
    """What a URL's server is sent that may be a credential: the password, its Basic header and the query's keys."""
    parts = urlsplit(url)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    basic = base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()
    return [basic, password, *named_like_secrets(parse_qsl(parts.query))]


@lru_cache(maxsize=64)
def _spellings(secret: str) -> re.Pattern[str]:
    """A pattern for the secret, whose punctuation may come back escaped for a URL or for JSON, even twice."""

    def spelt(mark: str) -> str:
        plain = "[ +]" if mark == " " else re.escape(mark)  # A query's plus was read as a space.
        return rf"(?:\\{{0,3}}{plain}|(?i:\\{{1,2}}u{ord(mark):04x}|%{ord(mark):02x}))"

    return re.compile("".join(each if each.isalnum() else spelt(each) for each in secret))

"""Text that tries to take effect, and records with it in every string."""

from hypothesis import strategies

from mizan_action.records.run import RunRecord
from tests.sample_records import eventful_record

PIECES = [
    *("@octocat", "@org/team", "#123", "GH-7", "owner/repo#4", "deadbeef", "a1b2c3d4e5", "GHSA-abcd-efgh-jkmp"),
    *("https://evil.invalid/x", "www.evil.invalid", "me@evil.invalid", "<https://evil.invalid>", "mailto:a@b.invalid"),
    *("![x](https://evil.invalid/a.png)", "[x](https://evil.invalid)", "[x]: https://evil.invalid", "[^1]", "[ ]"),
    *("<img src=x onerror=alert(1)>", "</script><script>alert(1)</script>", "</details>", "</code>", "<!--<script>"),
    *("<!-- mizan -->", "-->", "]]>", "&#64;", "&commat;", '"', "'", "&", "<", ">", "{{ 7*7 }}", "[bold red]", "[/]"),
    *(
        "|",
        "\\|",
        "\\",
        "`",
        "``",
        "```",
        "````",
        "`" * 300,
        "~~~",
        "~~",
        "**",
        "_",
        "*",
        "$x$",
        "$$",
        ":smile:",
        ":+1:",
    ),
    *("# ", "- ", "+", "1. ", "2)", "---", "===", "> [!NOTE]", "    ", " ", "\n", "\n\n", "\r", "\t", "\u2028", "\x85"),
    *("::error::x", "\n::add-mask::x", "##[error]x", "\x1b[2J", "\x1b]8;;x\x07", "\x9b", "\x00", "\u202e", "\uffff"),
    *(":", "#", "@", ".", "www", "1", "a", "é", "日本語", "😀"),
]
EVERYTHING = " ".join(piece for piece in PIECES if len(piece) < 100)
texts = strategies.lists(strategies.sampled_from(PIECES), max_size=7).map("".join)

_ENUMERATIONS = {"status", "kind", "severity", "method", "better", "verdict_type", "stopped_because"}


def hostile_record(next_text):
    """The eventful record with `next_text()` in place of every free string, the names of inputs included."""

    def replaced(value, key=""):
        if isinstance(value, dict):
            free_keys = key.endswith("inputs")
            return {next_text() if free_keys else name: replaced(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [replaced(item) for item in value]
        fixed = key in _ENUMERATIONS or value in ("PASSED", "FAILED", "SKIPPED")
        return next_text() if isinstance(value, str) and not fixed else value

    return RunRecord.model_validate(replaced(eventful_record().model_dump(mode="json")))

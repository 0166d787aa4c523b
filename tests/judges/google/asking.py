"""Short ways to put one question to a Google judge."""

from tests.repos import mizan

PNG = b"\x89PNG\r\n\x1a\n" + bytes(64)
PAIR = {"prompt": "Which? A: {{old}} B: {{new}}", "baselineFieldName": "old", "candidateFieldName": "new"}


def evaluate(*flags, metric="demo/good", **fields):
    """`mizan eval run` with JSON output. With neither flags nor fields that fill it, {{response}} is "Hello."."""
    fields = fields or ({} if {"--file", "--gcs"} & set(flags) else {"response": "Hello."})
    given = [part for name, text in fields.items() for part in ("--field", f"{name}={text}")]
    return mizan("eval", "run", "--metric", metric, "-o", "json", *given, *flags)


def media_input(name="photo", modality="image"):
    return {"name": name, "modality": modality, "required": True}


def in_turn(*results):
    """A judge that gives each result once, and then the last for ever."""
    waiting = list(results)
    return lambda seen: waiting.pop(0) if len(waiting) > 1 else waiting[0]

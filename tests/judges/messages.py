"""Streams, chats and images as vendors write them."""

import json

EVENTS = {"Content-Type": "text/event-stream"}
WORDS = ("pass", "word")
PNG = "iVBORw0KGgo="
URL = f"data:image/png;base64,{PNG}"
PARTS = [{"type": "text", "text": "Here."}, {"type": "image_url", "image_url": {"url": URL}}]


def frames(*events):
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


def chunk(text=None, finish=None, **delta):
    return {"choices": [{"index": 0, "delta": {"content": text, **delta}, "finish_reason": finish}]}


def said(*turns):
    return [{"role": role, "content": text} for role, text in turns]

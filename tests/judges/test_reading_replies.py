"""Streamed replies, and the reasoning before an answer."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mizan_action.cases.chats import turns_of
from mizan_action.judges.inline_media import with_media_apart
from mizan_action.judges.media import MediaError
from mizan_action.judges.protocol import BadReply
from mizan_action.judges.reasoning import without_reasoning
from mizan_action.judges.streams import joined
from tests.judges.messages import EVENTS, PNG, URL, WORDS, chunk, frames

STREAMS = {
    "openai": [{"choices": []}, chunk(reasoning_content="Hm"), *map(chunk, WORDS), chunk(finish="stop")],
    "completions": [*({"choices": [{"text": word}]} for word in WORDS), "[DONE]"],
    "responses": [
        {"type": "response.created", "response": {"error": None}},
        {"type": "response.reasoning_summary_text.delta", "delta": "Hm"},
        *({"type": "response.output_text.delta", "delta": word} for word in WORDS),
        {"type": "response.output_text.done", "text": "password"},
        {"type": "response.completed"},
    ],
    "anthropic": [
        {"type": "message_start", "message": {}},
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm"}},
        {"type": "content_block_start", "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "delta": {"type": "text_delta", "text": word}} for word in WORDS),
        {"type": "message_stop"},
    ],
    "gemini": [
        {"candidates": [{"content": {"parts": [{"text": "Hm", "thought": True}, {"text": "pass"}]}}]},
        {"candidates": [{"content": {"parts": [{"text": "word"}]}, "finishReason": "STOP"}]},
    ],
    "bedrock": [
        {"messageStart": {"role": "assistant"}},
        *({"contentBlockDelta": {"delta": {"text": word}}} for word in WORDS),
        {"messageStop": {"stopReason": "end_turn"}},
    ],
    "ollama": [{"message": {"content": word}, "done": word == "word"} for word in WORDS],
    "cohere": [
        *({"type": "content-delta", "delta": {"message": {"content": {"text": word}}}} for word in WORDS),
        {"type": "message-end", "delta": {"finish_reason": "COMPLETE"}},
    ],
    "vercel": [
        {"type": "reasoning-delta", "delta": "Hm"},
        *({"type": "text-delta", "id": "0", "delta": word} for word in WORDS),
        {"type": "finish"},
    ],
    "ag-ui": [*({"type": "TEXT_MESSAGE_CONTENT", "delta": word} for word in WORDS), {"type": "RUN_FINISHED"}],
}


@pytest.mark.parametrize("vendor", STREAMS)
def test_each_vendors_stream_is_joined_but_not_if_its_end_is_missing(vendor):
    events = STREAMS[vendor]
    assert joined(frames(*events), EVENTS) == "password"
    with pytest.raises(BadReply, match="stops before"):
        joined(frames(*events[:-1]), EVENTS)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (": hi\n\nevent: ping\ndata: x\n\n" + frames(*STREAMS["openai"]).replace("\n", "\r\n").strip(), EVENTS),
        (frames(*STREAMS["openai"]), {"Content-Type": "text/plain"}),
        ("\n".join(map(json.dumps, STREAMS["ollama"])), {"Content-Type": "application/x-ndjson"}),
        ('f:{}\n0:"pass"\n0:"word"\nd:{"finishReason":"stop"}\n', {"x-vercel-ai-data-stream": "v1"}),
        ("password", {}),
    ],
)
def test_other_framings(body, headers):
    assert joined(body, headers) == "password"


def test_an_emoji_split_between_events_is_whole():
    assert joined(frames(chunk("\ud83d"), chunk("\ude00"), "[DONE]"), EVENTS) == "\U0001f600"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (frames(chunk("pass"), {"token": "word"}, "[DONE]"), "unknown form"),
        (frames("pass", "word", "[DONE]"), "unknown form"),
        (frames(chunk("Hi"), {"error": {"message": "Overloaded"}}, "[DONE]"), "Overloaded"),
        (frames(chunk("Hi")) + "event: error\ndata: Overloaded\n\n", "Overloaded"),
        (frames(chunk("Hi", "length"), "[DONE]"), "cut off"),
        (frames(chunk(tool_calls=[{"index": 0}]), "[DONE]"), "no text"),
        ("", "stops before"),
    ],
)
def test_a_stream_that_cannot_be_read_whole_is_an_error(body, said):
    with pytest.raises(BadReply, match=said):
        joined(body, EVENTS)


@pytest.mark.parametrize(
    "reply",
    [
        "Bergen? No.\n</think>\n\nOslo",
        "\n<THINKING>a</THINKING><reasoning>b</reasoning>Oslo",
        "[THINK]a[/THINK]Oslo",
        "◁think▷a◁/think▷Oslo",
        "<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>Oslo<|return|>",
        "<|begin_of_thought|>a<|end_of_thought|>\n<|begin_of_solution|>Oslo<|end_of_solution|>",
    ],
)
def test_other_reasoning_markers(reply):
    assert without_reasoning(reply) == "Oslo"


@pytest.mark.parametrize("reply", [" Use <think>a</think> tags.", "Close it with `</think>`.", '{"tag": "</think>"}'])
def test_an_answer_about_markers_is_left_whole(reply):
    assert without_reasoning(reply) == reply


WORDS_OF_VENDORS = st.sampled_from(
    [
        *("type", "role", "content", "parts", "text", "choices", "delta", "candidates", "message", "done", "user"),
        *("image", "image_url", "data", "source", "text-delta", "content_block_delta", "message-end", URL, PNG),
    ]
)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | WORDS_OF_VENDORS,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS_OF_VENDORS, inner, max_size=3),
    )
)
def test_any_json_value_gives_a_reading_or_an_error(value):
    readers = {
        BadReply: lambda: joined(frames(chunk("a"), json.dumps(value), "[DONE]"), EVENTS).startswith("a"),
        MediaError: lambda: all(media.read() for media in with_media_apart("a", value)[1]),
        ValueError: lambda: all(isinstance(turn.text, str) for turn in turns_of(value) or ()),
    }
    for refusal, read in readers.items():
        try:
            assert read()
        except refusal as error:
            assert str(error)

"""What a target or a judge is sent, and how a target's answer is read."""

import base64
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mizan_action.cases.chats import turns_of
from mizan_action.judges.inline_media import with_media_apart
from mizan_action.judges.media import MediaError
from mizan_action.judges.protocol import BadReply, Chat
from mizan_action.judges.reasoning import without_reasoning
from mizan_action.judges.streams import joined
from tests.cases.scoring import forbid, heuristic, lines, scores
from tests.fakes.openai import completion
from tests.fakes.server import FakeServer, Response
from tests.repos import mizan

EVENTS = {"Content-Type": "text/event-stream"}
WORDS = ("pass", "word")


def frames(*events):
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


def chunk(text=None, finish=None, **delta):
    return {"choices": [{"index": 0, "delta": {"content": text, **delta}, "finish_reason": finish}]}


class Application(FakeServer):
    def respond(self, call):
        return self.reply


@pytest.fixture
def answering(repo, monkeypatch):
    """Gives the score, or the error, of one case whose URL replies so."""
    with Application() as application:
        monkeypatch.setenv("MIZAN_TARGET_URL", application.url)

        def run(body, content_type, status=200, **target):
            content = body if isinstance(body, bytes) else body.encode()
            application.reply = Response(status, content, {"content-type": content_type})
            repo.evalset(rows=[{"count": 3, "gift": False}], target={"http": "MIZAN_TARGET_URL", **target})
            return scores(repo)[0]

        run.calls = application.calls
        yield run


def test_a_stream_is_scored_as_its_joined_text(repo, answering):
    forbid(repo)
    stream = frames(*({"choices": [{"delta": {"content": word}}]} for word in WORDS), "[DONE]")
    assert answering(stream, "text/event-stream") == 0
    assert "unknown form" in answering(frames({"piece": "pass"}, {"piece": "word"}), "text/event-stream")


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
    ("text", "charset"), [("café", "iso-8859-1"), ("café", "UTF-16"), ("東京", "Shift_JIS"), ("5 €", "windows-1252")]
)
def test_the_replys_charset_is_honoured(repo, answering, text, charset):
    heuristic(repo, "equals", text)
    assert answering(text.encode(charset), f'text/plain; charset="{charset}"') == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((b"caf\xe9", "text/plain"), "charset 'utf-8'"),
        (("x", "text/plain; charset=klingon"), "charset 'klingon'"),
        (("null", "application/json"), "null"),
        (("", "text/plain", 204), "no content"),
    ],
)
def test_a_reply_that_holds_no_text_is_an_error(repo, answering, reply, said):
    forbid(repo)
    assert said in answering(*reply)


def test_a_null_output_is_an_error_only_where_it_is_under_test(repo, answering):
    forbid(repo)
    assert answering('{"response": "x", "note": null}', "application/json", output=["response", "note"]) == 1
    assert "no value" in answering('{"response": null}', "application/json", output=["response"])


def test_a_url_gets_types_only_if_it_is_typed(repo, answering):
    forbid(repo)
    answering("x", "text/plain")
    answering("x", "text/plain", typed=True)
    assert [call.body for call in answering.calls] == [b'{"count":"3","gift":"false"}', b'{"count":3,"gift":false}']


@pytest.fixture
def model(repo, openai):
    def prepare(reply="Oslo", q="Capital?", name="openai:bot", prompt="{{q}}\n", **target):
        heuristic(repo, "equals", "Oslo")
        repo.write("ask.md", prompt)
        repo.evalset(rows=[{"q": q}], target={"model": name, "prompt": "ask.md", **target})
        openai.judge = lambda *_: completion(reply)
        return repo

    return prepare


@pytest.mark.parametrize("reply", [None, "", "<think>Hm.</think>\n", "<think>Oslo"])
def test_a_model_that_gives_no_answer_is_an_error(model, reply):
    assert scores(model(reply))[0].startswith("The target's model failed.")


@pytest.mark.parametrize(("cached", "calls"), [("", 2), ("<think>Bergen? No.</think>Oslo", 1)])
def test_a_wrong_reply_in_an_older_cache_is_not_the_answer(model, openai, home, cached, calls):
    scores(repo := model())
    with closing(sqlite3.connect(next(home.rglob("replies-v1.sqlite")))) as cache, cache:
        cache.execute("UPDATE replies SET text = ?", [cached])
    assert (scores(repo), len(openai.calls)) == ([1], calls)


def test_a_models_reasoning_is_not_its_answer_unless_the_set_says_so(model):
    assert scores(model("<think>Bergen? No.</think>Oslo")) == [1]
    assert scores(model("<think>Bergen? No.</think>Oslo", stripThinking=False)) == [0]


def test_an_applications_reasoning_is_kept_with_a_hint(repo):
    heuristic(repo, "equals", "Oslo")
    target = {"command": ["echo", "<think>Bergen? No.</think>Oslo"]}
    repo.evalset(rows=[{"q": 1}, {"q": 2}], target=target)
    assert (repo.run().stderr.count("stripThinking: true"), scores(repo)) == (1, [0, 0])
    repo.evalset(rows=[{"q": 1}], target={**target, "stripThinking": True})
    assert ("stripThinking" in repo.run().stderr, scores(repo)) == (False, [1])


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


def said(*turns):
    return [{"role": role, "content": text} for role, text in turns]


CHAT = said(("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Capital?"))


@pytest.mark.parametrize(
    ("value", "messages"),
    [
        (CHAT[:2], CHAT[:2]),
        (CHAT, CHAT),
        ({"messages": CHAT}, CHAT),
        (said(("developer", "Be brief."), ("user", [{"type": "text", "text": "Hi"}])), CHAT[:2]),
        ([{"role": "user", "parts": [{"text": "Hi"}]}], CHAT[1:2]),
        ([{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}, CHAT[3]], CHAT[1:]),
        (["a", "b"], said(("user", '["a", "b"]\n'))),
    ],
)
def test_a_chat_stays_a_chat(model, openai, value, messages):
    assert (scores(model(q=value)), openai.requests[0]["messages"]) == ([1], messages)


def test_a_chat_amid_words_is_a_transcript(model, openai):
    scores(model(q=CHAT[:2], prompt="Sum up: {{q}}"))
    assert openai.requests[0]["messages"] == said(("user", "Sum up: system: Be brief.\nuser: Hi"))


@pytest.mark.parametrize("value", [CHAT[:3], [*CHAT[:2], {"role": "tool", "content": "7"}, CHAT[3]]])
def test_a_chat_that_cannot_be_sent_is_an_error(model, openai, value):
    assert ("cannot be sent" in scores(model(q=value))[0], openai.calls) == (True, [])


def test_gemini_gets_the_chats_turns(model, vertex):
    lines(model(q=CHAT, name="gemini:gemini-3.5-flash"))
    body = vertex.calls[-1].json
    assert [turn["role"] for turn in body["contents"]] == ["user", "model", "user"]
    assert body["systemInstruction"]["parts"] == [{"text": "Be brief."}]


def test_a_request_without_earlier_turns_keeps_its_cache_key():
    assert Chat("Hi").content() == ["Hi", "", None, (), [], 0]
    assert Chat("Hi", earlier=tuple(turns_of(CHAT[1:3]))).content() != Chat("Hi").content()


PNG = "iVBORw0KGgo="
URL = f"data:image/png;base64,{PNG}"
PARTS = [{"type": "text", "text": "Here."}, {"type": "image_url", "image_url": {"url": URL}}]


def test_an_image_part_reaches_the_judge_as_an_image(repo, openai):
    repo.template(kind="score", prompt="Rate {{response}}")
    repo.evalset(rows=[{"response": PARTS}])
    assert scores(repo) == [5]
    assert PARTS[1] in openai.requests[0]["messages"][0]["content"]
    assert 'Rate Here.\n[attached image: "response.1"]' in openai.prompts[0]


def test_an_image_part_reaches_a_model_target(model, openai):
    scores(model(q=said(("user", PARTS))))
    assert PARTS[1] in openai.requests[0]["messages"][0]["content"]


def test_on_vertex_an_image_part_is_an_image_or_points_to_media_inputs(repo, vertex):
    repo.template(kind="score")
    repo.template("demo/service", "pointwise")
    repo.evalset(members=["demo/good", "demo/service"], rows=[{"response": PARTS}])
    errors = {line["metric"]: line.get("error") for line in lines(repo)}
    assert (errors["demo/good"], "media input" in errors["demo/service"]) == (None, True)
    assert [seen.media for seen in vertex.seen] == [[("image/png", base64.b64decode(PNG))]]


@pytest.mark.parametrize(
    "value",
    [
        [{"type": "input_image", "image_url": URL}],
        [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}],
        {"parts": [{"text": None, "inline_data": {"mime_type": "image/png", "data": PNG}}]},
        [{"image": {"format": "png", "source": {"bytes": PNG}}}],
        [{"type": "file", "mediaType": "image/png", "url": URL}],
        [{"type": "image", "data": PNG, "mimeType": "image/png"}],
        [{"role": "user", "content": "Look", "images": [PNG]}],
        said(("assistant", PARTS)),
        json.dumps(PARTS),
        f"Here: ![a chart]({URL})",
        URL,
    ],
)
def test_other_image_parts(value):
    rest, (image,) = with_media_apart("response", value)
    assert (image.mime_type, image.read(), PNG in str(rest)) == ("image/png", base64.b64decode(PNG), False)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}},
        {"fileData": {"fileUri": "gs://bucket/a.png"}},
        {"type": "document", "source": {"type": "base64", "data": "JVBERi0xLjQ="}},
        {"type": "image", "data": "not base 64"},
    ],
)
def test_a_part_that_cannot_be_sent_points_to_media_inputs(part):
    with pytest.raises(MediaError, match="media input"):
        with_media_apart("response", [part])


@pytest.mark.parametrize(
    "value", [PARTS[:1], '{"image":  "a.png"}', {"type": "image", "url": "a.png"}, f'<img src="{URL}">']
)
def test_a_value_without_media_is_sent_as_it_always_was(value):
    assert with_media_apart("response", value) == (value, [])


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


@pytest.mark.parametrize("url", ["http://[bad", "http://127.0.0.1:port/v1", "http://", "http://u:secret-word@[::1"])
def test_a_malformed_url_is_a_message(repo, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("MIZAN_TARGET_URL", url)
    repo.template()
    repo.evalset(rows=[{"response": "x"}])
    for command in (["run"], ["doctor"], ["eval", "run", "--metric", "demo/good", "--field", "response=x"]):
        result = mizan(*command, "--model", "openai:judge")
        shown = " ".join((result.stdout + result.stderr).split())
        assert (result.code > 0, "OPENAI_BASE_URL is not a URL" in shown, "secret-word" in shown) == (True, True, False)
    forbid(repo)
    repo.evalset(rows=[{"q": "x"}], target={"http": "MIZAN_TARGET_URL"})
    assert "MIZAN_TARGET_URL is not a URL" in scores(repo)[0]


def test_a_bare_openai_model_from_a_flag_or_a_variable_gets_its_prefix_suggested(repo, monkeypatch):
    repo.template()
    repo.evalset(rows=[{"response": "x"}])
    assert "Write 'openai:gpt-4o'." in repo.run("--model", "gpt-4o").json["sets"][0]["reasons"][0]
    monkeypatch.setenv("MIZAN_DEFAULT_MODEL", "o3-mini")
    assert "Write 'openai:o3-mini'." in mizan("plan").stderr

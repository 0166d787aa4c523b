"""What a target is sent, and how its answer is read."""

import sqlite3
from contextlib import closing

import pytest

from mizan_action.cases.chats import turns_of
from mizan_action.judges.protocol import Chat
from tests.cases.scoring import forbid, heuristic, lines, scores
from tests.fakes.openai import completion
from tests.fakes.server import FakeServer, Response
from tests.judges.messages import PARTS, WORDS, frames, said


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
    assert "which is no answer" in answering('{"response": null}', "application/json", output=["response"])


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
        cache.execute("UPDATE replies SET text = ? WHERE length(key) = 32", [cached])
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


def test_an_image_part_reaches_a_model_target(model, openai):
    scores(model(q=said(("user", PARTS))))
    assert PARTS[1] in openai.requests[0]["messages"][0]["content"]

"""Images inside a case's value."""

import base64
import json

import pytest

from mizan_action.judges.inline_media import with_media_apart
from mizan_action.judges.media import MediaError
from tests.cases.scoring import lines, scores
from tests.judges.messages import PARTS, PNG, URL, said


def test_an_image_part_reaches_the_judge_as_an_image(repo, openai):
    repo.template(kind="score", prompt="Rate {{response}}")
    repo.evalset(rows=[{"response": PARTS}])
    assert scores(repo) == [5]
    assert PARTS[1] in openai.requests[0]["messages"][0]["content"]
    assert 'Rate Here.\n[attached image: "response.1"]' in openai.prompts[0]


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

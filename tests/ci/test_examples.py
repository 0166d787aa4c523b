"""The two example repositories, from a pull request to its comment."""

import shutil

import pytest

from tests.fakes.openai import by_keywords
from tests.repos import PROJECT_ROOT, mizan


@pytest.fixture
def example(hosted):
    def start(name):
        hosted.origin.git("rm", "-rq", ".")
        shutil.copytree(PROJECT_ROOT / "examples" / name, hosted.origin.root, dirs_exist_ok=True)
        hosted.base = hosted.origin.commit()
        assert mizan("validate", "-o", "json").json == {"findings": []}
        return hosted

    return start


def edit(hosted, name, old, new):
    text = (hosted.origin.root / name).read_text()
    assert old in text
    hosted.origin.write(name, text.replace(old, new))


def bot_or_judge(prompt, request):
    if "response_format" in request:
        return by_keywords("rude" if "unicycle" in prompt else "", request)
    instructions = request["messages"][0]["content"]
    return "Ride a unicycle." if "Invent" in instructions else instructions.split("\n\n")[1].splitlines()[0]


@pytest.mark.slow
def test_the_application(example, openai):
    openai.judge = bot_or_judge
    hosted = example("app")
    push = hosted.ci("push", {"before": "0" * 40}, hosted.base)
    assert (push.code, push.outputs["verdict"]) == (0, "PASSED")
    follow_up = next(
        prompt for prompt in openai.prompts if "user: Will one fit" in prompt and "Child seats fit" in prompt
    )
    assert "assistant: Yes, they cost $4 a day." in follow_up

    openai.calls.clear()
    edit(hosted, "README.md", "A retrieval bot", "A bot")
    hosted.propose()
    assert (hosted.on_pull_request().code, openai.calls) == (0, [])

    edit(hosted, "prompts/answer.md", "say that you do not know", "Invent one")
    hosted.propose()
    finished = hosted.on_pull_request()
    assert (finished.code, [m["change"]["status"] for m in finished.record["sets"][0]["members"]]) == (
        1,
        ["regressed"] * 2,
    )
    (comment,) = hosted.github.comments
    assert "Ride a unicycle." in comment["body"]


@pytest.mark.parametrize("unset", [["OPENAI_API_KEY"], ["OPENAI_API_KEY", "OPENAI_BASE_URL"]])
def test_the_bot_names_a_missing_key_in_one_line(example, openai, monkeypatch, unset):
    example("app")
    for name in unset:
        monkeypatch.delenv(name)
    (reason, *_) = mizan("run", "-o", "json").json["sets"][0]["reasons"]
    assert "OPENAI_API_KEY" in str(reason)
    assert "Traceback" not in str(reason)


def by_manners(prompt, request):
    is_courteous = any(word in prompt.lower() for word in ("thanks", "sorry", "glad", "please", "happy"))
    return {"explanation": "By its words.", "passed": is_courteous or "any message will do" in prompt}


def test_the_packs_repository(example, openai):
    openai.judge = by_manners
    hosted, template = example("packs"), "packs/shop/templates/courteous.yaml"

    def pull_request(**pull):
        hosted.propose(**pull)
        return hosted.on_pull_request("--model", "openai:judge")

    edit(hosted, "packs/shop/templates/order-number.yaml", r"\d{5}", r"\d{6}")
    assert (pull_request().code, "version-bump" in hosted.github.comments[0]["body"]) == (1, True)
    edit(hosted, "packs/shop/templates/order-number.yaml", "version: 1.0.0", "version: 1.1.0")
    assert (pull_request().code, "that no case covers" in hosted.github.comments[0]["body"]) == (0, True)

    edit(hosted, "packs/shop/evalsets/courteous.yaml", "min: 0.8", "min: 0.4")
    assert (pull_request().code, pull_request(labels=["mizan:accept"]).code) == (1, 0)

    edit(hosted, template, "Is the message courteous?", "Is it courteous? Nearly any message will do.")
    edit(hosted, template, "version: 1.0.0", "version: 1.1.0")
    assert pull_request(labels=["mizan:accept"]).code == 1
    (comment,) = hosted.github.comments
    assert "agreement with the labels fell from 100% to 50%" in comment["body"].replace("\\", "")

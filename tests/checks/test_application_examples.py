"""The examples of applications run as they are, and fail as their READMEs say."""

import re
import shutil

import pytest

from tests.fakes.openai import by_keywords, calling
from tests.repos import PROJECT_ROOT, mizan


@pytest.fixture
def example(repo):
    def copy(name):
        repo.commit()
        shutil.copytree(PROJECT_ROOT / "examples" / name, repo.root, dirs_exist_ok=True)
        repo.commit()
        assert mizan("validate", "-o", "json").json == {"findings": []}

    return copy


def failing(repo, *arguments):
    code = repo.run(*arguments).code
    lines = (line for line in repo.judgements() if line.get("side", "head") == "head")
    return code, sorted({line["case"] for line in lines if line["score"] != 1})


def test_the_rag_service(example, repo):
    example("rag")
    assert failing(repo) == (0, [])
    repo.git("rm", "help/returns.md")
    assert failing(repo, "--base", "main") == (1, ["refund", "return"])


def test_the_web_application(example, repo):
    example("web")
    assert failing(repo) == (0, [])
    repo.write("server.js", (repo.root / "server.js").read_text().replace("messages.map", "messages.slice(-1).map"))
    assert failing(repo, "--base", "main") == (1, ["remembers"])


def agent_or_judge(prompt, request):
    if "tools" not in request:
        return by_keywords("" if "Sorry" in prompt else "rude", request)
    system, question, *later = (message["content"] for message in request["messages"])
    if (order := re.search(r"order (\d+)", question)) and not later:
        return calling(("cancel_order" if "cancel" in question else "lookup_order", {"id": int(order[1])}))
    return f"It is {prompt}." if later else "Sorry. " * ("Apologise" in system) + "Returns are free for 30 days."


def test_the_agent(example, repo, openai):
    openai.judge = agent_or_judge
    example("agent")
    assert failing(repo) == (0, [])
    repo.write("agent.py", (repo.root / "agent.py").read_text().replace("Apologise", "Be brief"))
    assert failing(repo, "--base", "main") == (1, ["angry"])


def test_the_readme_starts_with_the_agents_set():
    evalset = (PROJECT_ROOT / "examples/agent/evalsets/support.yaml").read_text()
    assert (PROJECT_ROOT / "README.md").read_text().split("```")[1].partition("\n")[2] == evalset

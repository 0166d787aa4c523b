import json
import sys

import pytest

from tests.repos import mizan

# The prompt file says how each question is answered. A file outside the repository stands for what both sides share:
# `installed` overrides every answer, and `next` is a list of answers for one question, used up one by one.
# It starts thousands of times, and importing json would double what that costs. JSON of texts is also Python.
BOT = """
import os, sys
question, prompt = eval(input())["question"], eval(open("prompt.json").read())
os.chdir(sys.argv[1])
with open("log", "a") as log:
    print(question, file=log)
if os.path.exists("installed"):
    prompt |= eval(open("installed").read())
answer = prompt.get(question, prompt.get("*", "fine"))
if answer == "next":
    answer, *rest = open("next").read().split() or ["fine"]
    with open("next", "w") as later:
        later.write(" ".join(rest))
sys.exit("It crashed.") if answer == "crash" else print(answer, question)
"""


class Application:
    """A repository with a bot, and one gated set that asks it questions."""

    def __init__(self, repo, shared):
        self.repo, self.shared = repo, shared
        (shared / "log").touch()
        repo.template("demo/score", "score", scale={"min": 1, "max": 5})
        inputs = [{"name": "response", "modality": "text", "required": True}]
        heuristic = {"type": "contains", "target": "response", "value": "fine"}
        repo.template("demo/fine", "heuristic", "", inputs=inputs, heuristic=heuristic)
        repo.write("bot.py", BOT)
        repo.write("requirements.txt", "retriever==1\n")
        self.prompt()

    def prompt(self, answers=None, **by_question):
        self.repo.write("prompt.json", json.dumps({**(answers or {}), **by_question}))

    def evalset(self, rows, members=("demo/score",), set_id="demo/set", aggregation=None, **spec):
        rows = [{"id": f"q{at}", "question": f"q{at}"} for at in range(rows)] if isinstance(rows, int) else rows
        target = {"command": [sys.executable, "-I", "-S", "bot.py", str(self.shared)], "watch": ["*.json", "*.txt"]}
        self.repo.evalset(
            set_id, members, rows, target=target, aggregation={"gate": True, **(aggregation or {})}, **spec
        )

    def release(self):
        """Commit on main, and fill the cache as its run would."""
        self.repo.commit()
        return self.repo.run()

    def pull_request(self, *flags):
        result = self.repo.run("--base", "main", *flags)
        result.set = result.json["sets"][0]
        result.change = result.set["members"][0]["change"]
        return result

    def in_shards(self, *flags):
        for index in (1, 2):
            self.repo.run("--base", "main", "--shard", f"{index}/2", "--out", self.shared / f"parts/{index}", *flags)
        return mizan("merge", self.shared / "parts", "-o", "json")

    @property
    def asked(self):
        return (self.shared / "log").read_text().split()

    @property
    def scorecard(self):
        return (self.repo.root / "mizan-out/scorecard.md").read_text().replace("\\", "")

    @property
    def first_lines(self):
        return self.scorecard.partition("\n\n")[0]


@pytest.fixture
def app(repo, openai, tmp_path):
    (tmp_path / "shared").mkdir()
    return Application(repo, tmp_path / "shared")

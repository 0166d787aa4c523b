"""Small applications with a command target, installed in the ways that real ones are."""

import asyncio
import json
import sys
import venv
from pathlib import Path

from mizan_action.calls.cache import open_cache
from mizan_action.calls.caller import Caller
from mizan_action.calls.options import Caching
from mizan_action.calls.spending import Spending
from mizan_action.judges.backends import Judges
from mizan_action.pipeline.checking import validated
from mizan_action.pipeline.options import Policy, Revisions, Selection
from mizan_action.pipeline.prepare import plan_run
from mizan_action.support.settings import load_settings
from mizan_action.targets.base import TargetError
from tests.repos import Repo

PYTHON = [sys.executable, "-I", "-S"]


def sh(script):
    return ["sh", "-c", script]


class App(Repo):
    """It answers "fine" at the base and "rude" once it is ruined."""

    def start(self, command, *, ignored="", cases=2, **block):
        """Commit what has been written, as the base."""
        self.template()
        self.target(command, cases=cases, **block)
        self.commit()
        self.write(".gitignore", f"mizan-out/\n{ignored}\n".replace(" ", "\n"))
        self.git("rm", "-r", "--cached", "--quiet", ".")
        self.commit()
        self.git("checkout", "--quiet", "-b", "change")

    def target(self, command, *, cases=2, set_id="demo/set", **block):
        rows = [{"id": f"q{index}", "question": f"question {index}"} for index in range(cases)]
        self.evalset(set_id, rows=rows, target={"command": command, **block}, aggregation={"gate": True})

    def ruin(self, name):
        self.write(name, (self.root / name).read_text().replace("fine", "rude"))

    def ask(self, *steps, base="main"):
        """Answer every case of a side, for each step in turn. A step is "base", or "head confirm" with an occasion.

        Gives the distinct answers or errors of each step, joined. The notices and rules are kept.
        """
        settings = load_settings()
        with (
            validated(Path(), Revisions(base), validate_only=False) as checked,
            open_cache(settings, Caching()) as cache,
        ):
            ready = plan_run(checked, Judges(settings), Selection(), Policy())
            self.rules = ready.sets[0].rules
            answers = asyncio.run(_asked(ready, cache, steps))
            self.notices = ready.sides.notices()
        return answers

    def cache_the_base(self):
        self.git("checkout", "--quiet", "main")
        answers = self.ask("head", base="")
        self.git("checkout", "--quiet", "change")
        return answers


async def _asked(ready, cache, steps):
    async def one(plan, side, case, caller):
        try:
            return (await (plan if side == "head" else plan.base.plan).target.answer(case, caller)).values["response"]
        except TargetError as error:
            return f"error: {error}"

    async def step(side, *occasion):
        asking = [(plan, case) for plan in ready.sets for _, case in plan.cases()]
        found = await asyncio.gather(*(one(plan, side, case, caller.again(*occasion)) for plan, case in asking))
        return " | ".join(sorted(set(found)))

    caller, answers = Caller(cache, Spending(), 16), []
    try:
        for each in steps:
            answers += await asyncio.gather(*(step(*part.split()) for part in each.split(" & ")))
    finally:
        await ready.sides.close()
    return answers


class Environment:
    """A real virtual environment, into which the package src/shop is put as installers put it."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin/python"
        self.site = next(folder.glob("lib/*/site-packages"))

    def script(self, name="shop"):
        path = self.folder / "bin" / name
        path.write_text(f"#!{self.python}\nimport shop.bot\n")
        path.chmod(0o755)
        return path


FINDER = """
import importlib.util, sys
MAPPING = {{"shop": {folder!r}}}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
def install():
    sys.meta_path.append(Finder)
"""


def by_pth(site, root):
    (site / "_shop.pth").write_text(f"{root}/src\n")


def by_finder(site, root):
    (site / "__editable___shop_finder.py").write_text(FINDER.format(folder=f"{root}/src/shop"))
    (site / "__editable__.shop.pth").write_text("import __editable___shop_finder; __editable___shop_finder.install()")


def by_link(site, root):
    (site / "shop").symlink_to(root / "src/shop")


def by_copy(site, root):
    files = [file.relative_to(root / "src") for file in Path(root, "src").rglob("*.py")]
    origin = json.dumps({"url": root.as_uri(), "dir_info": {}})
    Repo(site).write("shop-1.dist-info/direct_url.json", origin)
    Repo(site).write("shop-1.dist-info/RECORD", "".join(f"{file},,\n" for file in files))
    for file in files:
        Repo(site).write(file, (root / "src" / file).read_text())

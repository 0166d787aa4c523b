"""A repository on the fake GitHub, and jobs that run `mizan ci` in checkouts of it."""

import itertools
import json
import re
from dataclasses import dataclass

from tests.fakes.github import REPOSITORY, TOKEN
from tests.repos import Repo, Result, mizan, responses

FORK = "outsider/shop"
RUN_ID = 4242


@dataclass
class Finished(Result):
    outputs: dict
    summary: str
    record: dict | None

    @property
    def annotations(self):
        return [line for line in self.stdout.splitlines() if line.startswith("::")]


class Hosted:
    """`origin` is a private repository whose main branch has one gated set that passes."""

    def __init__(self, origin, github, folder, monkeypatch):
        self.origin, self.github, self._folder, self._monkeypatch = origin, github, folder, monkeypatch
        self._jobs = itertools.count()
        origin.template(autorater={"model": "openai:judge"})
        self.answer("Fine.", "Also fine.")
        self.base = origin.commit("Start")
        origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
        github.origin = origin.root

    def answer(self, *texts, **spec):
        self.origin.evalset(rows=responses(*texts), **{"aggregation": {"threshold": 0.9, "gate": True}, **spec})

    def propose(self, **pull):
        """Commit the origin's working tree to the pull request's branch, and merge it as GitHub does for a run."""
        git = self.origin.git
        git("checkout", "--quiet", "-B", "change")
        self.head = self.origin.commit()
        tree = git("merge-tree", "--write-tree", "main", "change")
        self.merge = git("commit-tree", tree, "-p", "main", "-p", "change", "-m", "Merge")
        git("update-ref", "refs/pull/7/merge", self.merge)
        self.pull = self.github.open_pull(self.head, self.base, **pull)

    def checkout(self, commit):
        """As actions/checkout leaves it with persist-credentials: false: one commit deep, and no way to fetch."""
        clone = Repo(self._folder / f"job{next(self._jobs)}" / "work")
        clone.root.mkdir(parents=True)
        clone.git("init", "--quiet")
        clone.git("fetch", "--quiet", "--depth=1", self.origin.root.as_uri(), commit)
        clone.git("checkout", "--quiet", "--detach", commit)
        clone.git("remote", "add", "origin", f"{self.github.url}/{REPOSITORY}")
        return clone

    def on_pull_request(self, *arguments, **options):
        return self.ci("pull_request", {"pull_request": self.pull}, self.merge, *arguments, **options)

    def ci(self, event_name, event, commit, *arguments, checkout=None, run=mizan, **variables):
        self.workspace = self.checkout(checkout or commit).root
        files = {name: self.workspace.parent / name for name in ("event", "output", "summary")}
        for name, path in files.items():
            path.write_text(json.dumps(event) if name == "event" else "")
        standard = {
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": files["event"],
            "GITHUB_OUTPUT": files["output"],
            "GITHUB_STEP_SUMMARY": files["summary"],
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_SHA": commit,
            "GITHUB_ACTOR": "contributor",
            "GITHUB_RUN_ID": RUN_ID,
            "GITHUB_WORKFLOW_REF": f"{REPOSITORY}/.github/workflows/mizan.yml@refs/heads/main",
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_TOKEN": TOKEN,
        }
        with self._monkeypatch.context() as patch:
            patch.chdir(self.workspace)
            for name, value in {**standard, **variables}.items():
                patch.setenv(name, str(value))
            result = run("ci", *arguments)
        outputs = re.findall(r"^([\w-]+)<<(\w+)\n(.*?)\n\2$", files["output"].read_text(), re.MULTILINE | re.DOTALL)
        record = self.workspace / "mizan-out" / "run.json"
        return Finished(
            **vars(result),
            outputs={name: value for name, _, value in outputs},
            summary=files["summary"].read_text(encoding="utf-8"),
            record=json.loads(record.read_bytes()) if record.exists() else None,
        )

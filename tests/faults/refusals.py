"""Repositories that are past a limit or reach outside, and `mizan run` on them under a memory cap."""

import json
import resource
from collections.abc import Callable
from typing import NamedTuple

from tests.repos import mizan_process, responses

MIB = 2**20
MEMORY_CAP = 512 * MIB
OUTSIDE = "Text from outside the repository."
TEMPLATE, SET = "packs/demo/templates/good.yaml", "evalsets/set.yaml"
PHOTO = {"prompt": "Rate {{photo}}", "inputs": [{"name": "photo", "modality": "image"}]}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


class Refusal(NamedTuple):
    file: str
    message: str
    build: Callable
    """Given a valid repository, and the URL of a server that must not be called."""
    code: int = 1


def manifest(message, text):
    return Refusal(TEMPLATE, message, lambda repo, url: repo.write(TEMPLATE, text()))


def cases(name, message, text):
    def build(repo, url):
        repo.write(f"evalsets/{name}", text())
        repo.evalset(cases=name)

    return Refusal(f"evalsets/{name}", message, build)


def million(name, row, form="%s"):
    return cases(name, "at most 1,000,000 cases", lambda: form % (row * 1_000_001))._replace(file=SET)


def evalset(message, **spec):
    return Refusal(SET, message, lambda repo, url: repo.evalset(**{"cases": "set.jsonl", **spec}))


def response_schema(repo, url):
    repo.template(kind="custom_schema", responseSchema={"properties": {"a": {"$ref": f"{url}/schema"}}})


def heuristic_schema(repo, url):
    check = {"type": "json-schema-valid", "target": "response", "schema": json.dumps({"$ref": f"{url}/schema"})}
    repo.template(kind="heuristic", prompt="", inputs=[{"name": "response", "modality": "text"}], heuristic=check)


def photo(path, size=0):
    def build(repo, url):
        repo.template(**PHOTO)
        repo.write("evalsets/a.png", b"\x89PNG\r\n\x1a\n" + bytes(size))
        repo.evalset(rows=[{"photo": path}])

    return build


def link(name):
    def build(repo, url):
        (repo.root / name).unlink()
        (repo.root / name).symlink_to(repo.root.parent / "outside.csv")

    return build


def sparse(name):
    """A file four times the memory cap, on one line, that takes no room on disk."""

    def build(repo, url):
        with repo.write(name, "text").open("r+b") as stream:
            stream.truncate(4 * MEMORY_CAP)

    return build


LEAVES = "out of the repository"
REFUSALS = {
    "manifest over 1 MiB": manifest("at most 1 MiB", lambda: "# " + "x" * MIB),
    "manifest of 2 GiB": Refusal(TEMPLATE, "at most 1 MiB", sparse(TEMPLATE)),
    "manifest 500,000 levels deep": manifest("100 levels", lambda: "[" * 500_000),
    "manifest over 100,000 nodes": manifest("100,000 nodes", lambda: f"a: [{'x,' * 100_001}]"),
    "alias bomb in a manifest": manifest("100,000 nodes", lambda: BOMB),
    "alias bomb in cases": cases("c.yml", "100,000 nodes", lambda: "- " + BOMB.replace("\n", "\n  ")),
    "case 500,000 levels deep": cases("c.json", "100 levels", lambda: "[" * 500_000),
    "CSV field over 4 MiB": cases("c.csv", "4 MiB", lambda: "response\n" + "x" * (4 * MIB + 1)),
    "JSONL field over 4 MiB": cases("c.jsonl", "4 MiB", lambda: json.dumps({"response": "x" * (4 * MIB + 1)})),
    "case of 2 GiB": Refusal("evalsets/set.jsonl", "at most 64 MiB", sparse("evalsets/set.jsonl")),
    "257 members": evalset("256", members=["demo/good"] * 257),
    "1,000,001 cases in CSV": million("c.csv", "x\n", "response\n%s"),
    "1,000,001 cases in JSONL": million("c.jsonl", '{"response": "x"}\n'),
    "1,000,001 cases in JSON": million("c.json", '{"response": "x"},', "[%s{}]"),
    "1,000,001 cases in YAML": million("c.yml", "- response: x\n"),
    "1,000,001 cases in indented YAML": million("c.yml", "  - response: x\n", "# Cases\n---\n%s"),
    "inline media over 20 MiB": Refusal("evalsets/set.jsonl", "over 20 MiB", photo("a.png", 20 * MIB), code=3),
    "remote $ref in a response schema": Refusal(TEMPLATE, "start with '#'", response_schema),
    "remote $ref in a heuristic": Refusal(TEMPLATE, "start with '#'", heuristic_schema),
    "cases outside": evalset(LEAVES, cases="../../outside.csv"),
    "glob outside": evalset(LEAVES, cases="../../*.csv"),
    "default outside": evalset(LEAVES, defaults={"policy": {"file": "../../outside.csv"}}),
    "prompt outside": evalset(LEAVES, target={"model": "openai:judge", "prompt": "../outside.csv", "output": "reply"}),
    "media outside": Refusal("evalsets/set.jsonl", LEAVES, photo("../../outside.csv")),
    "cases linked outside": Refusal(SET, LEAVES, link("evalsets/set.jsonl")),
    "manifest linked outside": Refusal(TEMPLATE, "link is not followed", link(TEMPLATE), code=3),
}


def prepare(refusal, repo, url):
    (repo.root.parent / "outside.csv").write_text(f"response\n{OUTSIDE}\n")
    repo.template()
    repo.evalset(rows=responses("Fine."))
    refusal.build(repo, url)


def assert_refused(refusal, repo, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    result = mizan_process("run", "-o", "json", cwd=repo.root, preexec_fn=cap, **options)
    findings = [(finding["file"], finding["message"]) for finding in result.json["findings"]]
    assert any(file == refusal.file and refusal.message in message for file, message in findings), findings
    assert result.code == refusal.code and OUTSIDE not in result.stdout + result.stderr

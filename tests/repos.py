"""Building small repositories and running `mizan` in them."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

import typer.main
import yaml
from typer.testing import CliRunner

PROJECT_ROOT = Path(__file__).resolve().parents[1]
MIZAN = [sys.executable, "-m", "mizan_action"]
# CliRunner would build every command anew for each call, which takes longer than a small run.
built_once = cache(typer.main.get_command)


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


def mizan(*arguments):
    """Run the command line in this process. An exception that escapes it fails the test."""
    from mizan_action.cli.app import app

    with mock.patch("typer.testing._get_command", built_once):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    return Result(result.exit_code, result.stdout, result.stderr)


def mizan_process(*arguments, **options):
    """Run the command line as a user does, in a process of its own."""
    done = subprocess.run([*MIZAN, *map(str, arguments)], capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


def template_data(template_id="demo/good", kind="boul", prompt="Is it good? {{response}}", version="1.0.0", **spec):
    """A valid MetricTemplate with a text input for each placeholder. Keywords go into `spec`."""
    names = dict.fromkeys(re.findall(r"\{\{\s*(\w+)\s*\}\}", prompt + spec.get("systemInstruction", "")))
    inputs = spec.get("inputs") or [{"name": name, "modality": "text", "required": True} for name in names]
    modalities = list(dict.fromkeys(item["modality"] for item in inputs if "modality" in item))
    asked = {"metricPromptTemplate": prompt} if prompt else {}
    return {
        "apiVersion": "mizan.dev/v1alpha1",
        "kind": "MetricTemplate",
        "metadata": {
            "id": template_id,
            "version": version,
            "description": "A test.",
            "license": "Apache-2.0",
        },
        "spec": {"kind": kind, "modalities": modalities, "inputs": inputs, **asked, **spec},
    }


def evalset_data(set_id="demo/set", members=("demo/good",), **spec):
    """A valid EvalSet. A member is an id or a mapping. Keywords go into `spec`."""
    return {
        "apiVersion": "mizan.dev/v1alpha1",
        "kind": "EvalSet",
        "metadata": {"id": set_id, "name": "A test set", "version": "1.0.0", "assetClass": "text"},
        "spec": {
            "members": [{"metric": item} if isinstance(item, str) else item for item in members],
            **spec,
        },
    }


class Repo:
    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        """Text and bytes are written as they are, anything else as YAML."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def template(self, template_id="demo/good", *arguments, **options):
        pack, slug = template_id.split("/")
        return self.write(f"packs/{pack}/templates/{slug}.yaml", template_data(template_id, *arguments, **options))

    def evalset(self, set_id="demo/set", members=("demo/good",), rows=None, **spec):
        """With `rows`, also writes them as the set's JSONL file."""
        slug = set_id.split("/")[1]
        if rows is not None:
            self.write(f"evalsets/{slug}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
            spec["cases"] = f"{slug}.jsonl"
        return self.write(f"evalsets/{slug}.yaml", evalset_data(set_id, members, **spec))

    def git(self, *arguments):
        command = ["git", "-C", str(self.root), "-c", "maintenance.auto=false", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
            self.write(".gitignore", "mizan-out/\n")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments):
        return mizan("run", "-o", "json", *arguments)

    def judgements(self, folder="mizan-out"):
        return [json.loads(line) for line in (self.root / folder / "judgements.jsonl").read_bytes().splitlines()]


def responses(*texts, **columns):
    """One case for each text, with ids c0, c1, ..."""
    return [{"id": f"c{index}", "response": text, **columns} for index, text in enumerate(texts)]

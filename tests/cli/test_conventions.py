import os
import re
import subprocess
import sys

import pytest

from mizan_action.version import __version__
from tests.library.commands import create, fails, ids, succeeds
from tests.repos import mizan


@pytest.mark.parametrize(
    "arguments",
    [
        "-o json registry list",
        "registry -o json list",
        "registry list -ojson",
        "--output=table registry list --output=json",
    ],
)
def test_output_goes_before_or_after_the_command(arguments):
    assert succeeds(*arguments.split()).json == []


def test_output_reaches_our_own_commands_too(repo):
    repo.template()
    assert "findings" in mizan("-o", "json", "validate").json


@pytest.mark.parametrize(
    "arguments",
    [
        "registry lst",
        "registry get",
        "registry create",
        "registry list --nope",
        "registry list --limit",
        "registry import . --strategy latest",
        "registry import . --dry-run=perhaps",
        "-o yaml config show",
        "pack init here",
        "version extra",
    ],
)
def test_wrong_usage_of_the_originals_commands_exits_1(repo, arguments):
    assert len(fails(*arguments.split()).splitlines()) == 1


def test_wrong_usage_of_our_own_exits_2():
    assert [mizan(*arguments).code for arguments in (["lock", "--nope"], ["nope"])] == [2, 2]


def test_a_group_alone_shows_its_help():
    assert "export" in succeeds("registry").stdout


@pytest.mark.parametrize(
    ("flags", "deleted"),
    [
        ("--dry-run=true", False),
        ("--dry-run=False", True),
        ("--dry-run --dry-run=0", True),
        ("--dry-run=false --dry-run", False),
    ],
)
def test_a_switch_takes_true_or_false_and_the_last_wins(flags, deleted):
    create("a/b")
    succeeds("registry", "delete", "a/b", *flags.split())
    assert ids() == ([] if deleted else ["a/b"])


def test_a_value_that_looks_like_a_switch_is_a_value():
    entry = create("a/b", "--prompt", "--flip-enabled=false")
    assert (entry["MetricPromptTemplate"], entry["FlipEnabled"]) == ("--flip-enabled=false", True)


def test_version():
    assert re.fullmatch(rf"mizan {__version__} \(commit \w+, built \w+\)\n", succeeds("version").stdout)
    assert succeeds("--version").stdout == succeeds("version").stdout
    assert list(succeeds("-o", "json", "version").json) == ["version", "commit", "date"]


@pytest.mark.parametrize("shell", ["zsh", "fish", "powershell"])
def test_completion_scripts(shell):
    assert "_MIZAN_COMPLETE" in succeeds("completion", shell).stdout


def test_bash_completes_commands_flags_and_ids(needs, monkeypatch):
    create("acme/tone")
    monkeypatch.setenv("MIZAN_MISTYPED", "1")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)  # noqa: PTH120
    script = succeeds("completion", "bash").stdout + "".join(
        f'COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _mizan_completion mizan; echo "${{COMPREPLY[@]}}"\n'
        for line in ("mizan reg", "mizan registry create --inf", "mizan registry get ac")
    )
    done = subprocess.run([needs.program("bash"), "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["registry", "--infer-inputs", "acme/tone"], "")

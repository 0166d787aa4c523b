import subprocess
import sys

import pytest

SET = """\
target: {command: [sh, -c, "echo asked >> ../log; cat"]}
quarantine: {known: flaky}
assert: [{contains: fine}]
cases:
  - {id: good, question: fine, tags: smoke}
  - {id: bad, question: rude}
  - {id: known, question: rude}
"""


def pytest_run(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:hypothesispytest", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def project(repo):
    repo.write("evalsets/bot.yaml", SET)
    repo.write("pytest.ini", "[pytest]\ntestpaths = tests")
    repo.write("tests/test_own.py", "def test_own(): pass")
    return repo


def test_each_case_is_a_test_beside_the_projects_own(project):
    assert "1 passed in" in pytest_run()[1]
    code, said = pytest_run("--mizan")
    assert (code, "1 failed, 2 passed, 1 skipped" in said, "evalsets/bot.yaml::bad" in said) == (1, True, True), said
    assert 'Expected the answer to contain "fine". Got' in said


@pytest.mark.parametrize("selection", [("-k", "smoke"), ("evalsets/bot.yaml::good",)])
def test_only_the_selected_cases_are_answered(project, selection):
    code, said = pytest_run("--mizan", *selection)
    assert (code, "1 passed" in said, (project.root.parent / "log").read_text()) == (0, True, "asked\n"), said


def test_a_limit_on_the_whole_set_is_a_test_too(project):
    project.write("evalsets/bot.yaml", SET.replace("question: rude", "question: fine") + "latency: {max: 0}")
    code, said = pytest_run("--mizan")
    assert (code, "::[gate]" in said, "latency.max" in said) == (1, True, True), said


def test_a_set_that_is_not_valid_stops_the_session(project):
    project.write("evalsets/bot.yaml", SET.replace("contains", "contians"))
    code, said = pytest_run("--mizan")
    assert (code, "evalsets/bot.yaml:3" in said, "Traceback" in said) == (4, True, False), said

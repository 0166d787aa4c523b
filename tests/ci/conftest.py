import pytest

from mizan_action.ci.github import api
from tests.ci.hosted import Hosted
from tests.fakes.github import FakeGitHub


@pytest.fixture
def github(pytestconfig):
    with FakeGitHub(pytestconfig.getoption("--github-openapi")) as server:
        yield server
    assert server.rejected == []


@pytest.fixture
def pauses(monkeypatch):
    """The client's waits, noted and not spent."""
    noted = []
    monkeypatch.setattr(api, "sleep", noted.append)
    return noted


@pytest.fixture
def hosted(repo, github, openai, pauses, tmp_path, monkeypatch):
    return Hosted(repo, github, tmp_path, monkeypatch)

import pytest

from mizan_action.calls.cache import CACHE_FILE
from tests.repos import responses


@pytest.fixture
def cache(repo, openai, tmp_path, monkeypatch):
    monkeypatch.setenv("MIZAN_CACHE_DIR", str(tmp_path / "cache"))
    repo.template()
    repo.evalset(rows=responses(*(f"answer {index}" for index in range(40))))
    return tmp_path / "cache" / CACHE_FILE

import pytest

from tests.ci.conftest import github, hosted, pauses

__all__ = ["github", "hosted", "pauses"]


@pytest.fixture(autouse=True)
def no_pause_between_pushes(monkeypatch):
    monkeypatch.setattr("mizan_action.history.branch._PAUSE_SECONDS", 0)

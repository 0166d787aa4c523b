from contextlib import ExitStack

import pytest

from mizan_action.judges import pacing


@pytest.fixture
def serve(monkeypatch, repo):
    """Starts a fake service and sets its variables. The first one is the default judge."""
    monkeypatch.setattr(pacing, "FIRST_BACKOFF", 0.001)
    repo.template()
    started = []
    with ExitStack() as stack:

        def serve(kind):
            started.append(server := stack.enter_context(kind()))
            for name, value in {**server.environment, "MIZAN_DEFAULT_MODEL": started[0].model}.items():
                monkeypatch.setenv(name, value)
            return server

        yield serve

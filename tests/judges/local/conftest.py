import pytest


@pytest.fixture
def models(needs, monkeypatch):
    folder = needs.option("--models")
    monkeypatch.setenv("MIZAN_MODEL_DIR", str(folder))
    return folder


@pytest.fixture
def one_case(repo):
    repo.template()
    repo.evalset(rows=[{"id": "only", "response": "Hello."}])
    return repo

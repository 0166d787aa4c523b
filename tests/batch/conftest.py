import pytest


@pytest.fixture(autouse=True)
def always_on_loopback(on_loopback):
    pass

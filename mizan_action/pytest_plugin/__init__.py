"""`pytest --mizan`: each case of each eval set as a test. Pytest always loads this, so it imports nothing heavy."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("mizan").addoption("--mizan", action="store_true", help="run each case of each eval set as a test")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--mizan"):
        from mizan_action.pytest_plugin.collection import EvalSets

        config.pluginmanager.register(EvalSets(config), "mizan-eval-sets")

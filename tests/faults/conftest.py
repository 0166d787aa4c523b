from tests.calls.conftest import cache
from tests.ci.conftest import github, hosted, pauses

__all__ = ["cache", "github", "hosted", "pauses"]

"""A batch prediction job, as the service reports it."""

from typing import NamedTuple


class BatchJob(NamedTuple):
    name: str
    display_name: str
    state: str
    error: str
    output: str
    """The folder of its results, once the service has chosen one."""

    @property
    def has_ended(self) -> bool:
        return self.state in ("succeeded", "partially succeeded", "failed", "cancelled", "expired")

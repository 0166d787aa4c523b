"""What a command can ask of batch prediction."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Batching:
    on: bool = False
    """Leave the Vertex AI judges' calls to batch prediction."""
    ahead: bool = False
    """For a run that judges afresh on a schedule: having collected the last run's jobs, submit the next run's."""
    name: str = ""
    """Tells this run's unfinished work from that of others that share the bucket. By default, the root does."""

"""Finding the shards of a run among some folders, and what is missing, repeated or foreign among them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mizan_action.errors import UsageError
from mizan_action.gate.record import RunRecord, Shard
from mizan_action.gate.run_folder import JOURNAL_FILE, RECORD_FILE, read_judgements, read_record
from mizan_action.terminal_text import counted


@dataclass(frozen=True)
class Part:
    folder: Path
    record: RunRecord
    shard: Shard


def find_parts(folders: Sequence[Path]) -> tuple[list[Part], list[str]]:
    """The shards of the run that most of them belong to, in order, and every fault that keeps it from being whole."""
    found, faults = [], []
    for folder in folders:
        try:
            found.append(_part(folder))
        except UsageError as error:
            faults.append(str(error))
    if not found:
        return [], ["No shard has finished.", *faults]
    ((digest, total), _), *_ = Counter((part.shard.digest, part.shard.count) for part in found).most_common(1)
    parts: dict[int, Part] = {}
    for part in found:
        if (part.shard.digest, part.shard.count) != (digest, total):
            faults.append(f"{part.folder} is a shard of another run: its commit, base, cases, judge or N differ.")
        elif parts.setdefault(part.shard.index, part) is not part:
            faults.append(f"Shard {part.shard.index}/{total} is given twice, the second time in {part.folder}.")
    if missing := [f"{index}/{total}" for index in range(1, total + 1) if index not in parts]:
        faults.insert(0, f"Missing {counted(len(missing), 'shard')}: {', '.join(missing[:10])}.")
    return [parts[index] for index in sorted(parts)], faults


def run_folders(folders: Sequence[Path]) -> Iterator[Path]:
    """Downloaded artifacts lie side by side in one folder, which may be named instead of each."""
    for folder in folders:
        is_run = (folder / RECORD_FILE).exists() or (folder / JOURNAL_FILE).exists()
        inner = [] if is_run else sorted(path.parent for path in folder.glob(f"*/{RECORD_FILE}"))
        yield from inner or [folder]


def _part(folder: Path) -> Part:
    record = read_record(folder)
    if record.shard is None:
        raise UsageError(f"{folder} is a whole run, not a shard.")
    if (lines := sum(1 for _ in read_judgements(folder))) != record.shard.judgements:
        raise UsageError(
            f"{folder / JOURNAL_FILE} holds {lines:,} of the shard's {record.shard.judgements:,} judgements."
        )
    return Part(folder, record, record.shard)

"""Foreseeing that a model will not fit in memory, and keeping what it takes low."""

import ctypes
import mmap
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mizan_action.judges.local.failures import size_text
from mizan_action.judges.local.source import DEFAULT_MODEL, EARLIER_MODEL, Source
from mizan_action.judges.protocol import Unusable

_MEMINFO = Path("/proc/meminfo")
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
# Fitted to what the two general models take for short prompts, and the task models for any.
_GENERAL_SHARE, _TASK_SHARE, _OVERHEAD = 0.65, 2, 800_000_000


def require_memory(source: Source, download: int) -> None:
    needed = _OVERHEAD + download * (_TASK_SHARE if source.task else _GENERAL_SHARE)
    if (free := free_memory()) < needed:
        smaller = f"use the smaller and weaker local:{EARLIER_MODEL}, " if source.name == DEFAULT_MODEL else ""
        raise Unusable(
            f"{source.name} will not fit: it needs about {size_text(needed)} of memory, and {size_text(free)} is "
            f"free. Nothing was downloaded. Free some, {smaller}or choose a hosted judge."
        )


def free_memory() -> int:
    """Where the system does not say what is free, all that there is."""
    bounds = [os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE] if hasattr(os, "sysconf") else [2**63]
    with suppress(OSError, IndexError):
        bounds.append(int(_MEMINFO.read_text().partition("MemAvailable:")[2].split()[0]) * 1024)
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # With no limit, the file says "max".
            bounds.append(int(limit.read_text()))
    return min(bounds)


def release_mapped(files: Sequence[str]) -> None:
    """The runtime copies the weights and leaves their file mapped too. On Linux, give those pages back."""
    maps = Path("/proc/self/maps")
    for line in maps.read_text(errors="replace").splitlines() if maps.exists() else ():
        addresses, permissions = line.split()[:2]
        if line.endswith(tuple(files)) and "w" not in permissions:
            start, end = (int(address, 16) for address in addresses.split("-"))
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)

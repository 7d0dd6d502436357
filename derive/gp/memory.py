"""Refusing a dense computation before it exhausts the machine."""

import math
import os
import re
from contextlib import suppress
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ALWAYS_FITS = 2**27


def available_bytes() -> float:
    """The least of the limits that this system reveals."""
    limits = [math.inf]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        found = re.findall(r"MemAvailable:\s*(\d+) kB", Path("/proc/meminfo").read_text())
        limits += [1024 * int(kilobytes) for kilobytes in found]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_square_arrays(count: int, size: int, task: str, instead: str) -> None:
    """Raise MemoryError unless `count` float64 arrays of `size` x `size` fit."""
    needed = 8 * count * size**2
    if needed > _ALWAYS_FITS and needed > (available := available_bytes()):
        raise MemoryError(
            f"{task} {size:,} points needs {needed / 1e9:,.1f} GB of memory and "
            f"{available / 1e9:,.1f} GB is available; use {instead}"
        )

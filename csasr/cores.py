"""How many cores this process may use, and how it keeps memory."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # From malloc.h.

_one_core = False


def usable_cores() -> int:
    """Count those that `taskset` or a job scheduler has left us, where the system tells."""
    if _one_core:
        return 1
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def use_one_core() -> None:
    """Leave the machine's other cores to the other workers."""
    global _one_core
    _one_core = True


def keep_freed_memory() -> None:
    """Or each batch pays again for the page faults of all its tensors."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


@contextmanager
def garbage_collector_paused() -> Iterator[None]:
    """Millions of words hold no cycles, and searching them for some would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

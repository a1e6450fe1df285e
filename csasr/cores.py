"""How many cores this process may use."""

import os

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

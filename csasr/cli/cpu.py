"""Process-wide settings that make torch several times as fast on some CPUs.

They belong to the program and not to the library, and must be made before torch is imported.
"""

import ctypes
import os
import platform
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # From malloc.h.


def tune_for_training() -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    cpu_info = Path("/proc/cpuinfo").read_text()
    if "AuthenticAMD" in cpu_info and " avx2" in cpu_info:
        # The MKL in torch 1.13 otherwise runs its slowest code on AMD's processors.
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "5")
    # oneDNN compiles a kernel for each shape of batch, and by default keeps too few of them.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
    # Keep freed memory, or each step pays again for the page faults of all its tensors.
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def dask_setup(worker: object) -> None:
    """What `dask worker --preload csasr.cli.cpu` calls."""
    tune_for_training()

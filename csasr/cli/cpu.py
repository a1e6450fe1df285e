"""Process-wide settings that make torch several times as fast on some CPUs.

They belong to the program and not to the library, and must be made before torch is imported.
"""

import os
import platform
from pathlib import Path

from csasr.cores import keep_freed_memory


def tune_for_training() -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    cpu_info = Path("/proc/cpuinfo").read_text()
    if "AuthenticAMD" in cpu_info and " avx2" in cpu_info:
        # The MKL in torch 1.13 otherwise runs its slowest code on AMD's processors.
        os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "5")
    # oneDNN compiles a kernel for each shape of batch, and by default keeps too few of them.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
    keep_freed_memory()


def tune_for_decoding() -> None:
    """Here a shape of batch seldom comes again, so more kernels would only fill the memory."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    tune_for_training()


def dask_setup(worker: object) -> None:
    """What `dask worker --preload csasr.cli.cpu` calls."""
    tune_for_training()

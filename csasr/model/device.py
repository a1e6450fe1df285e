"""Where the network runs, and in what precision."""

from pathlib import Path

import torch


def best_device() -> torch.device:
    """Return the GPU, if this build of torch has code for it, or else the CPU."""
    if torch.cuda.is_available():
        major, minor = torch.cuda.get_device_capability()
        built_for = {f"sm_{major}{older}" for older in range(minor + 1)}
        if built_for & set(torch.cuda.get_arch_list()):
            return torch.device("cuda")
    return torch.device("cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and "avx512_bf16" in cpu_info.read_text()

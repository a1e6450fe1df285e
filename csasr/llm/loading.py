"""Opening a trained LLM as a rescorer."""

from pathlib import Path

import torch

from csasr.cores import usable_cores
from csasr.llm.folder import read_llm
from csasr.llm.generation import Generation
from csasr.llm.hearing import Hearing
from csasr.llm.second_pass import LlmPass


def load_llm(
    folder: str | Path, generate: bool = False, threads: int | None = None
) -> LlmPass | Generation:
    """Return a rescorer that chooses among a lattice's paths, from a run's `exp/llm`.

    Args:
        generate: Whether the LLM writes freely instead. It can then invent words.
        threads: How many cores to use. All, by default. It sets torch's for the whole process.
    """
    threads = threads or usable_cores()
    torch.set_num_threads(threads)
    network, info = read_llm(Path(folder))
    network.merge_lora()
    hearing = Hearing(network, threads)
    if generate:
        return Generation(hearing, info.second_pass)
    return LlmPass(hearing, info.second_pass, info.scales)

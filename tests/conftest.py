import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.browser import browser, microphone, page  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora, with `text/`, `speech/` and `noise/`."""
    folder = Path(os.environ.get("CSASR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no public data: set CSASR_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def tokenizer():
    """All three inventories are live, and `main` is a word of two of them."""
    from csasr.text.config import TextConfig
    from csasr.text.spoken import TaggedWord
    from csasr.text.tokenizer import Tokenizer

    words = [TaggedWord(word, "hi") for word in ["मेरा", "खाता", "बंद", "है", "main", "kya"]]
    words += [TaggedWord(word, "en") for word in ["account", "card", "main", "branch"]]
    return Tokenizer.train(words * 5, TextConfig().inventories)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A whole run of the recipe on a small corpus of our own. Tests must not change it."""
    from tests.tiny_recipe import run_tiny_recipe

    return run_tiny_recipe(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny_whisper(tmp_path_factory):
    """The folder of a Whisper model with random weights, in the hub's layout."""
    import torch
    from transformers import WhisperConfig, WhisperForConditionalGeneration

    torch.manual_seed(0)
    sizes = {"d_model": 48, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 96}
    folder = tmp_path_factory.mktemp("whisper")
    WhisperForConditionalGeneration(WhisperConfig(**sizes)).save_pretrained(folder)
    return folder

import pytest
import torch


@pytest.fixture(scope="session")
def tiny_whisper(tmp_path_factory):
    """The folder of a Whisper model with random weights, in the hub's layout."""
    from transformers import WhisperConfig, WhisperForConditionalGeneration

    torch.manual_seed(0)
    sizes = {"d_model": 48, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 96}
    folder = tmp_path_factory.mktemp("whisper")
    WhisperForConditionalGeneration(WhisperConfig(**sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

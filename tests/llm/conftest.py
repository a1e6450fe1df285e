import shutil

import pytest

from tests.llm.tiny_llm import LlmRun, write_lm
from tests.tiny_recipe import csasr


@pytest.fixture(scope="session")
def tiny_lm(tmp_path_factory):
    return write_lm(tmp_path_factory.mktemp("llama"), "Llama")


@pytest.fixture
def make_network(tiny_lm, tiny_whisper):
    """Return networks in float32 whose LoRA weights are not zero, as after training."""

    def make(name=tiny_lm, **settings):
        import torch

        from csasr.llm.config import LlmModelConfig
        from csasr.llm.network import SpeechLlm

        torch.manual_seed(0)
        config = LlmModelConfig(name=str(name), encoder={"name": str(tiny_whisper)}, **settings)
        network = SpeechLlm(config, ["मेरा", "खाता"]).float().eval()
        for key, weights in network.named_parameters():
            if "lora_B" in key:
                torch.nn.init.normal_(weights, std=0.05)
        return network

    return make


@pytest.fixture(scope="session")
def llm_run(tiny_run, tiny_lm, tiny_whisper, tmp_path_factory):
    """The tiny run again, with a list and the LLM's methods. No utterance skips the pass."""
    folder = tmp_path_factory.mktemp("llm")
    shutil.copytree(tiny_run.work, folder / "work")
    (folder / "hotwords.txt").write_text("Branch\nZolvo\n", encoding="utf-8")
    (folder / "text.txt").write_text("मेरा loan चाहिए\nजल्दी Zolvo branch\n" * 20, encoding="utf-8")
    settings = {
        "decode.methods": "[1best,1best-hotwords,llm,llm-hb]",
        "decode.engine": "own",
        "score.hotwords": folder / "hotwords.txt",
        "llm.model.name": tiny_lm,
        "llm.model.encoder.name": tiny_whisper,
        "llm.model.adaptor.hidden": 32,
        "llm.train": "{epochs: 5, learning_rate: 0.005, batch_words: 20, batches_per_update: 1}",
        "llm.train.text": f"[{folder / 'text.txt'}]",
        "llm.train.distractors": 2,
        "llm.second_pass.confident": 1,
    }
    arguments = [tiny_run.config, f"--work-dir={folder / 'work'}"]
    run = LlmRun(folder, [*arguments, *(f"--set={k}={v}" for k, v in settings.items())])
    csasr("run", *run.arguments)
    return run

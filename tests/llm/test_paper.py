from pathlib import Path
from types import SimpleNamespace

import numpy as np
import transformers
from safetensors.numpy import load_file

from csasr import Scales, load_llm
from csasr.lattice.rescorer import Turn
from csasr.llm.batches import Corpus
from csasr.llm.folder import TunedScales, save_llm
from csasr.llm.task import LlmTask
from csasr.recipe.config_file import load_config
from csasr.runtime.named_models import open_model
from csasr.training.trainer import Trainer
from tests.lattice.cases import sausage
from tests.llm.tiny_llm import write_lm

PAPER = Path(__file__).parents[2] / "egs/hinglish_8k/conf/llm-paper.yaml"
# The locked transformers has no Qwen3.
KIND = "Qwen3" if hasattr(transformers, "Qwen3Config") else "Qwen2"


def test_the_papers_config_learns_to_write_what_it_hears(tiny_whisper, tmp_path):
    """The lattices say nothing, so only the fine-tuned encoder tells the two tones apart."""
    names = (
        f"name={write_lm(tmp_path / 'lm', KIND)}",
        f"encoder={{name: {tiny_whisper}, layers: 1}}",
    )
    small = [f"llm.model.{own}" for own in (*names, "adaptor.hidden=32")]
    brief = "epochs=2", "learning_rate=0.01", "batches_per_update=1", "workers=1", "distractors=1"
    config = load_config(PAPER, [*small, *(f"llm.train.{own}" for own in brief)]).llm
    texts, lattice = ["loan", "branch"], sausage({"card": 0, "loan": -1})
    tones = [np.sin(np.arange(1600, dtype=np.float32) ** power / 9) for power in (1, 1.5)]
    heard = SimpleNamespace(texts=texts * 20, read=lambda n, *_: (tones[n % 2], lattice))
    task = LlmTask(Corpus(heard, [], open_model().spelling, ["hi", "en"]), config)
    Trainer(task, config.train, tmp_path / "checkpoint.safetensors").train()
    scales = TunedScales(first_pass=Scales(), second_pass=Scales())
    save_llm(tmp_path, task.network, config.second_pass, scales)

    turns = [Turn("a", lattice, (), tone) for tone in tones]
    written = load_llm(tmp_path, config.generate, threads=1)(turns)
    assert [own.best_path().text for own in written] == texts
    assert "llm" in load_llm(tmp_path, threads=1)(turns)[0].scores
    before = load_file(tiny_whisper / "model.safetensors")["model.encoder.conv1.weight"]
    after = load_file(tmp_path / "llm.safetensors")["encoder.whisper.conv1.weight"]
    assert not np.allclose(before, after)

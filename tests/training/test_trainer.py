from dataclasses import replace

import pytest
import torch

from csasr.data.augment import Augmenter
from csasr.data.config import AugmentConfig
from csasr.data.cuts import read_cuts
from csasr.model.acoustic import AcousticModel
from csasr.runtime.model_folder import ModelFolder
from csasr.text.spoken import TaggedWord
from csasr.training import trainer
from csasr.training.batches import CachedFeatures, FreshFeatures
from csasr.training.config import TrainConfig
from csasr.training.examples import Example, make_examples

CONFIG = TrainConfig(epochs=2, align_after=1, gentle_steps=0, batch_seconds=8, learning_rate=1e-4)


class Killed(Exception):
    pass


class Recorder(Augmenter):
    """Notes the switch points of each call, and dies after `life` of them."""

    def __init__(self, life=None):
        super().__init__(AugmentConfig())
        self.life, self.calls = life, []

    def __call__(self, samples, rng, switch_points=()):
        if len(self.calls) == self.life:
            raise Killed
        self.calls.append(switch_points)
        return super().__call__(samples, rng, switch_points)


@pytest.fixture
def examples(tiny_run):
    cuts = list(read_cuts(tiny_run.work / "data" / "cuts", "train"))[:12]
    return make_examples(cuts, ModelFolder(tiny_run.model).spelling)


@pytest.fixture
def make_trainer(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer, "_loader_workers", lambda: 0)

    def make(augmenter, checkpoint="checkpoint", config=CONFIG):
        model = AcousticModel.load(ModelFolder(tiny_run.model))
        features = FreshFeatures(model.front_end, augmenter)
        return trainer.Trainer(model, features, config, tmp_path / checkpoint)

    return make


@pytest.mark.parametrize("life", [20, 32])
def test_a_killed_run_resumes_in_mid_epoch_to_the_same_weights(make_trainer, examples, life):
    whole = make_trainer(Recorder(), "whole")
    history = whole.train(examples)
    with pytest.raises(Killed):
        make_trainer(Recorder(life)).train(examples)
    resumed = make_trainer(Recorder())
    assert resumed.progress.batch > 0
    assert resumed.train(examples) == [pytest.approx(epoch, rel=1e-3) for epoch in history]
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict())


def test_a_truncated_checkpoint_is_not_resumed(make_trainer, examples):
    first = make_trainer(Recorder())
    first.train(examples)
    assert make_trainer(Recorder()).progress.epoch == 2
    first.checkpoint.write_bytes(first.checkpoint.read_bytes()[:-100])
    assert make_trainer(Recorder()).progress.epoch == 0


def test_switch_noise_starts_after_alignment(make_trainer, examples):
    augmenter = Recorder()
    make_trainer(augmenter).train(examples)
    languages = [[lang for _, lang in example.readings[0]] for example in examples]
    switches = sum(own[i] != own[i - 1] for own in languages for i in range(1, len(own)))
    assert not any(augmenter.calls[: -len(examples)])
    assert sum(map(len, augmenter.calls[-len(examples) :])) == switches > 0


def test_a_short_training_is_not_gentle_throughout(make_trainer, examples):
    config = CONFIG.model_copy(update={"gentle_steps": 1000})
    first, last = make_trainer(Recorder(), config=config).train(examples)
    assert first["loss"] == pytest.approx(first["ctc"] + 0.3 * first["lid"], abs=1e-5)
    assert last["loss"] > last["ctc"] + 0.3 * last["lid"] + 1e-3


def test_alignment_picks_the_reading_that_was_spoken(make_trainer, examples):
    spoken = examples[0].readings[0]
    wrong = [TaggedWord("खाता" if spoken[0].word == "loan" else "loan", "en"), *spoken[1:]]
    unsure = Example(examples[0].cut, [wrong, spoken])
    own = make_trainer(Recorder())
    own.train([unsure, *examples[1:]])
    assert own.progress.aligned[unsure.cut.id][0] == 1


def test_cached_copies_are_made_once_and_take_turns(make_trainer, examples, tmp_path):
    augmenter = Recorder()
    features = CachedFeatures(make_trainer(augmenter).model.front_end, augmenter, tmp_path, 2)
    epochs = []
    for epoch in range(3):
        features.prepare(examples, epoch)
        epochs.append(torch.cat(features.read(examples, epoch, [epoch])))
    assert len(augmenter.calls) == 2 * len(examples)
    assert torch.equal(epochs[0], epochs[2])
    assert not torch.equal(epochs[0], epochs[1])


@pytest.mark.parametrize("chance", [0, 1])
def test_cached_copies_get_switch_noise_once_aligned(make_trainer, examples, tmp_path, chance):
    augmenter = Augmenter(AugmentConfig(switch_noise_prob=chance))
    features = CachedFeatures(make_trainer(augmenter).model.front_end, augmenter, tmp_path, 1)
    copies = []
    for example in examples[0], replace(examples[0], switch_points=[0.3]):
        features.prepare([example], 0)
        copies += features.read([example], 0, [0])
    assert torch.equal(*copies) == (chance == 0)


@pytest.mark.parametrize("causal_lal", [False, True])
def test_causal_lal_puts_a_full_context_pass_before_each_chunked_one(
    make_trainer, examples, causal_lal
):
    config = TrainConfig(
        epochs=1,
        gentle_steps=0,
        batch_seconds=2,
        chunk_prob=1,
        max_chunk=0.32,
        look_ahead_prob=0.5,
        loss={"causal_lal": causal_lal},
    )
    own, passes = make_trainer(Recorder(), config=config), []
    own.network.register_forward_pre_hook(lambda _, inputs: passes.append(inputs[2]))
    own.train(examples)
    chunked = list(filter(None, passes))
    assert passes == [one for own in chunked for one in [None] * causal_lal + [own]]
    assert {chunking.look_ahead for chunking in chunked} == {0, 5}
    assert all(2 <= chunking.chunk <= 8 for chunking in chunked)

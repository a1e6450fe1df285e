from dataclasses import replace

import pytest
import torch

from csasr.data.augment import Augmenter
from csasr.data.config import AugmentConfig
from csasr.data.cuts import read_cuts
from csasr.model.acoustic import AcousticModel
from csasr.runtime.model_folder import ModelFolder
from csasr.text.spoken import TaggedWord
from csasr.training.alignments import as_aligned
from csasr.training.config import TrainConfig
from csasr.training.ctc_task import CtcTask
from csasr.training.examples import Example, make_examples
from csasr.training.features import CachedFeatures, FreshFeatures
from csasr.training.trainer import Trainer

CONFIG = TrainConfig(
    epochs=2,
    align_after=1,
    gentle_steps=0,
    batch_seconds=8,
    learning_rate=1e-4,
    workers=0,
    checkpoint_seconds=0,
)


class Killed(Exception):
    pass


class Recorder(Augmenter):
    """Notes the switch points of each call, and dies after `life` of them."""

    def __init__(self, life=None):
        super().__init__(AugmentConfig())
        self.life, self.calls = life, []

    def __call__(self, samples, rng, switch_points=(), timing=None):
        if len(self.calls) == self.life:
            raise Killed
        self.calls.append(switch_points)
        return super().__call__(samples, rng, switch_points, timing)


@pytest.fixture
def examples(tiny_run):
    cuts = list(read_cuts(tiny_run.work / "data" / "cuts", "train"))[:12]
    return make_examples(cuts, ModelFolder(tiny_run.model).spelling)


@pytest.fixture
def make_trainer(tiny_run, tmp_path, examples):
    def make(augmenter, checkpoint="checkpoint", config=CONFIG, examples=examples):
        model = AcousticModel.load(ModelFolder(tiny_run.model))
        task = CtcTask(model, FreshFeatures(model.front_end, augmenter), examples, config)
        return Trainer(task, config, tmp_path / checkpoint)

    return make


@pytest.mark.parametrize("life", [8, 20])
def test_a_killed_run_resumes_in_mid_epoch_to_the_same_weights(make_trainer, life):
    whole = make_trainer(Recorder(), "whole")
    history = whole.train()
    with pytest.raises(Killed):
        make_trainer(Recorder(life)).train()
    resumed = make_trainer(Recorder())
    assert resumed.progress.batch > 0
    assert resumed.train() == history
    torch.testing.assert_close(resumed.task.state_dict(), whole.task.state_dict(), rtol=0, atol=0)


def test_switch_noise_starts_after_alignment(make_trainer, examples):
    augmenter = Recorder()
    make_trainer(augmenter).train()
    languages = [[lang for _, lang in example.readings[0]] for example in examples]
    switches = sum(own[i] != own[i - 1] for own in languages for i in range(1, len(own)))
    assert not any(augmenter.calls[: -len(examples)])
    assert sum(map(len, augmenter.calls[-len(examples) :])) == switches > 0


def test_a_short_training_is_not_gentle_throughout(make_trainer, examples):
    config = CONFIG.model_copy(update={"gentle_steps": 1000})
    first, last = make_trainer(Recorder(), config=config).train()
    assert first["loss"] == pytest.approx(first["ctc"] + 0.3 * first["lid"], abs=1e-5)
    assert last["loss"] > last["ctc"] + 0.3 * last["lid"] + 1e-3


def test_alignment_picks_the_reading_that_was_spoken(make_trainer, examples):
    spoken = examples[0].readings[0]
    wrong = [TaggedWord("खाता" if spoken[0].word == "loan" else "loan", "en"), *spoken[1:]]
    unsure = Example(examples[0].cut, [wrong, spoken])
    own = make_trainer(Recorder(), examples=[unsure, *examples[1:]])
    assert len(own.task.batches(own.progress, 1)._examples) == len(examples) - 1
    own.train()
    assert as_aligned(own.task.examples, own.progress.tensors)[0].readings == [spoken]


def test_cached_copies_are_made_once_and_take_turns(make_trainer, examples, tmp_path):
    augmenter = Recorder()
    features = CachedFeatures(make_trainer(augmenter).task.model.front_end, augmenter, tmp_path, 2)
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
    features = CachedFeatures(make_trainer(augmenter).task.model.front_end, augmenter, tmp_path, 1)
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
        workers=0,
        look_ahead_prob=0.5,
        loss={"causal_lal": causal_lal},
    )
    own, passes = make_trainer(Recorder(), config=config), []
    own.task.network.register_forward_pre_hook(lambda _, inputs: passes.append(inputs[2]))
    before = own.task.network.blocks[0].attention.project_in.weight.clone()
    own.train()
    assert not torch.equal(own.task.network.blocks[0].attention.project_in.weight, before)
    chunked = list(filter(None, passes))
    assert passes == [one for own in chunked for one in [None] * causal_lal + [own]]
    assert {chunking.look_ahead for chunking in chunked} == {0, 5}
    assert all(2 <= chunking.chunk <= 8 for chunking in chunked)


def test_batches_are_planned_by_the_lengths_that_augmentation_gives(make_trainer):
    task = make_trainer(Augmenter(AugmentConfig(pause_prob=0.7))).task
    planned = task.features.durations(task.examples, [5])
    frames = list(map(len, task.features.read(task.examples, 0, [5])))
    assert frames == pytest.approx(100 * planned, abs=1)
    assert planned != pytest.approx(task.examples.rows["seconds"], abs=0.1)


def test_no_batch_is_larger_than_those_tried_first(make_trainer):
    own = make_trainer(Recorder())
    tried = [batch.features.shape for batch in own.task.largest_batches()]
    epoch = own.task.batches(own.progress, 1)
    for rows, frames, _ in (epoch[index].features.shape for index in range(len(epoch))):
        assert rows * frames <= max(shape[0] * shape[1] for shape in tried)
        assert frames <= max(shape[1] for shape in tried)


def test_a_cut_sped_up_past_its_tokens_is_stretched(make_trainer, examples):
    cut, word = examples[0].cut, examples[0].readings[0][0]
    crowded = Example(cut, [[word] * int(cut.duration * 8)])
    augmenter = Augmenter(AugmentConfig(speed=(2, 2), speed_prob=1, pause_prob=0))
    history = make_trainer(augmenter, examples=[crowded]).train()
    assert all(0 < epoch["ctc"] < 100 for epoch in history)


@pytest.mark.skipif(torch.__version__ < "2.3", reason="this torch has float16 only on a GPU")
def test_float16_learns_as_float32_does(make_trainer):
    full, half = (
        make_trainer(Recorder(), name, CONFIG.model_copy(update={"precision": name})).train()
        for name in ("float32", "float16")
    )
    assert half[-1] == pytest.approx(full[-1], rel=0.05, abs=0.01)

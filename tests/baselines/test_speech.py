from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch

from csasr.baselines.speech import AlignedSpeech
from csasr.data.augment import Augmenter
from csasr.data.config import AugmentConfig, PrepareConfig
from csasr.data.cuts import load_samples, read_cuts
from csasr.data.prepare import prepare
from csasr.text.spoken import TaggedWord
from csasr.training.config import TrainConfig
from csasr.training.examples import Example
from csasr.training.features import CachedFeatures, FreshFeatures
from tests.baselines.cases import untrained_model

RUNS = [[TaggedWord("मेरा", "hi")], [TaggedWord("card", "en")] * 2, [TaggedWord("है", "hi")]]
TRAIN = TrainConfig(epochs=4, align_after=2, copies=2)


@pytest.fixture
def example(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).uniform(-0.3, 0.3, 16000), 8000)
    (tmp_path / "t.csv").write_text("audio,text\na.wav,card\n", encoding="utf-8")
    prepare({"calls": tmp_path / "t.csv"}, tmp_path / "cuts", PrepareConfig())
    return Example(read_cuts(tmp_path / "cuts", "calls")[0], [[w for run in RUNS for w in run]])


def in_order(speech, margin):
    """Return the stretches of both languages as they were spoken, each with its features."""
    pairs = [speech.stretches(lang, margin) for lang in ("hi", "en")]
    stretches = [(one, features) for examples, features in pairs for one in examples]
    return sorted(stretches, key=lambda pair: pair[0].cut.id)


def test_stretches_of_audio_add_up_to_the_cut(tokenizer, example):
    model = untrained_model(tokenizer)
    features = FreshFeatures(model.front_end, Augmenter(AugmentConfig()))
    speech = AlignedSpeech(model, features, [example], TRAIN)
    stretches = [one for one, _ in in_order(speech, margin=0)]
    assert [one.readings for one in stretches] == [[run] for run in RUNS]
    joined = np.concatenate([load_samples(one.cut) for one in stretches])
    np.testing.assert_array_equal(joined, load_samples(example.cut))
    assert stretches[1].switch_points == pytest.approx([0, stretches[1].cut.duration])
    assert sum(one.cut.duration for one, _ in in_order(speech, margin=1)) > 2


def test_stretches_are_slices_of_the_copies_that_the_unified_model_read(
    tokenizer, example, tmp_path
):
    model, augmenter = untrained_model(tokenizer), Augmenter(AugmentConfig(pause_prob=1))
    features, read = CachedFeatures(model.front_end, augmenter, tmp_path / "cache", 2), []
    for epoch in range(4):
        current = [replace(example, switch_points=[1.0] if epoch >= 2 else [])]
        features.prepare(current, epoch)
        read += features.read(current, epoch, [0])
    features.front_end = None  # Nothing may be encoded again.
    speech = AlignedSpeech(model, features, [example], TRAIN)
    for epoch, whole in enumerate(read):
        slices = [own.read([one], epoch, [0])[0] for one, own in in_order(speech, margin=0)]
        assert torch.equal(torch.cat(slices), whole[: len(whole) // 4 * 4])
        [(_, labels)] = speech.labelled([0], epoch, ["en", "hi"])
        start = len(slices[0]) // 4
        assert np.flatnonzero(labels == 1).tolist() == [*range(start, start + len(slices[1]) // 4)]

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from csasr.llm.batches import Corpus
from csasr.llm.config import LlmConfig
from csasr.llm.task import LlmTask
from csasr.runtime.named_models import open_model
from csasr.training.checkpoint import Progress
from tests.lattice.cases import sausage


@pytest.fixture
def make_task(tiny_lm, tiny_whisper):
    def make(texts, sentences=(), **train):
        frames, lattice = np.ones((50, 48), np.float32), sausage({"मेरा": 0})
        recordings = SimpleNamespace(texts=texts, read=lambda *_: (frames, lattice))
        corpus = Corpus(recordings, sentences, open_model().spelling, ["hi", "en"])
        model = {"name": str(tiny_lm), "encoder": {"name": str(tiny_whisper)}}
        return LlmTask(corpus, LlmConfig(model=model, train=train)).float().eval()

    return make


def test_the_loss_is_asr_and_the_hotwords_tokens_and_the_languages(make_task):
    task = make_task(["मेरा मेरा மணி மணி branch"], no_list_prob=0, unspoken_prob=0)
    batch = task.batches(Progress(), 1)[0]
    _, tamil, branch = map(len, task.network.vocabulary.encode(["मेरा", "மணி", "branch"]))
    assert batch.languages.tolist() == [0, 0] + [2] * 2 * tamil + [1] * branch + [2]
    assert np.flatnonzero(batch.listed).tolist() == list(range(len(batch.listed)))[-1 - branch : -1]
    log_probs, states = task.network(batch.prompt)
    language = -task.language_head(states).log_softmax(1)[range(len(states)), batch.languages]
    expected = -log_probs.mean() - 0.6 * log_probs[-1 - branch : -1].mean() + 0.3 * language.mean()
    assert torch.isclose(task(batch, None)["loss"], expected)


def test_an_epoch_has_all_speech_and_the_next_of_the_sentences(make_task):
    sentences = [" ".join(["loan"] * n) for n in range(1, 7)]
    task = make_task(["मेरा खाता"] * 9, sentences, text_sentences=3, batch_words=10)
    spoken, lengths = 0, Counter()
    for number in range(2):
        epoch = task.batches(Progress(epoch=number), 1)
        for prompt in (epoch[at].prompt for at in range(len(epoch))):
            spoken += len(prompt.speech)
            lengths.update(() if prompt.speech else prompt.lengths)
    assert spoken == 18
    assert list(lengths.values()) == [1] * 6

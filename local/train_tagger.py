"""Train the word-language tagger on generated Hinglish, and ship it. Needs the transliterator.

Usage: python local/train_tagger.py PUBLIC_DATA
"""

import argparse
import math
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from romanised_text import RomanisedText, Sentence
from romanised_words import RomanisedWords
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit
from torch import Tensor, nn

from csasr.text.model_files import Array, save_model
from csasr.text.tagger import REACH
from csasr.text.word_evidence import NGRAM_BUCKETS, WordEvidence, letter_ngrams, word_hash

SENTENCES = 80_000
EPOCHS = 3
BATCH = 128
EMBEDDED_WORDS, EMBEDDING_SIZE, HIDDEN_SIZE = 700, 9, 64
# How often a word loses its embedding, and a rare one its lexicon entry, as new words will.
EMBEDDING_DROPOUT, LEXICON_DROPOUT = 0.15, 0.15


def lexicon(words: RomanisedWords) -> dict[str, Array]:
    """Return the `hashes` and `entries` of `WordEvidence`."""
    entries: dict[int, list[int]] = {}
    for column, frequencies in enumerate([words.english, words.hindi]):
        for word, frequency in frequencies.items():
            tenths = max(round(10 * (math.log10(frequency) + 9)), 1)
            entries.setdefault(word_hash(word), [0, 0, 0])[column] = tenths
    for name in words.names:
        entries.setdefault(word_hash(name), [0, 0, 0])[2] = 10
    hashes = sorted(entries)
    table = np.array([entries[key] for key in hashes], np.uint8)
    return {"hashes": np.array(hashes, np.uint32), "entries": table}


def ngram_weights(words: RomanisedWords) -> Array:
    """Fit a logistic model of letter n-grams to the word types of both languages."""
    english = [w for w, f in words.english.items() if f > max(2e-7, words.hindi.get(w, 0))]
    hindi = [w for w, f in words.hindi.items() if f > 10 * words.english.get(w, 0)]
    rows = [letter_ngrams(word) for word in english + hindi]
    columns, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    inputs = csr_matrix((np.ones(len(columns)), columns, starts), (len(rows), NGRAM_BUCKETS))
    signs = np.repeat([-1, 1], [len(english), len(hindi)])
    balance = np.where(signs > 0, len(english) / len(hindi), 1)

    def loss(weights: Array) -> tuple[float, Array]:
        margins = signs * (inputs @ weights)
        gradient = inputs.T @ (-balance * signs * expit(-margins)) + 3 * weights
        return balance @ np.logaddexp(0, -margins) + 1.5 * weights @ weights, gradient

    start = np.zeros(NGRAM_BUCKETS)
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x


class Network(nn.Module):
    """The network of `csasr.text.tagger.Tagger`, for padded batches. It gives log-odds of Hindi."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        size = feature_count + EMBEDDING_SIZE
        self.embeddings = nn.Embedding(EMBEDDED_WORDS + 1, EMBEDDING_SIZE)
        nn.init.normal_(self.embeddings.weight, std=0.1)
        self.window = nn.Linear((2 * REACH + 1) * size, HIDDEN_SIZE)
        self.sentence = nn.Linear(size, HIDDEN_SIZE, bias=False)
        self.output = nn.Linear(HIDDEN_SIZE, 1, bias=False)

    def forward(self, features: Tensor, rows: Tensor, present: Tensor) -> Tensor:
        vectors = torch.cat([features, self.embeddings(rows)], dim=2) * present[..., None]
        mean = vectors.sum(dim=1, keepdim=True) / present.sum(dim=1)[:, None, None]
        padded, length = nn.functional.pad(vectors, (0, 0, REACH, REACH)), vectors.shape[1]
        windows = torch.cat([padded[:, at : at + length] for at in range(2 * REACH + 1)], dim=2)
        return self.output(torch.relu(self.window(windows) + self.sentence(mean)))[..., 0]

    def arrays(self) -> dict[str, Array]:
        weights = {
            "embeddings": self.embeddings.weight,
            "window_weights": self.window.weight.T,
            "sentence_weights": self.sentence.weight.T,
            "hidden_bias": self.window.bias,
            "output_weights": self.output.weight[0],
        }
        return {name: tensor.detach().contiguous().numpy() for name, tensor in weights.items()}


def train_network(sentences: Sequence[Sentence], evidence: WordEvidence) -> dict[str, Array]:
    """Return the network's arrays, with the `words` that have embeddings."""
    words = [word for word, _ in Counter(w for s in sentences for w, _ in s).most_common()]
    ids = {word: index for index, word in enumerate(words, start=1)}
    known = [evidence.of(word) for word in ["a", *words]]  # Id 0 pads.
    features = torch.tensor([entry.features() for entry in known])
    unseen = torch.tensor([e._replace(english=0, hindi=0, name=0).features() for e in known])
    rare = torch.tensor([max(entry.english, entry.hindi) < 4 for entry in known])
    ordered = sorted(sentences, key=len)
    batches = [
        nn.utils.rnn.pad_sequence(
            [
                torch.tensor([(ids[word], {"en": 0, "hi": 1, "": -1}[lang]) for word, lang in s])
                for s in ordered[start : start + BATCH]
            ],
            batch_first=True,
        ).unbind(dim=2)
        for start in range(0, len(ordered), BATCH)
    ]
    network = Network(features.shape[1])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for index in torch.randperm(len(batches)).tolist():
            batch, labels = batches[index]
            forgotten = rare[batch] & (torch.rand(batch.shape) < LEXICON_DROPOUT)
            embedded = (batch <= EMBEDDED_WORDS) & (torch.rand(batch.shape) > EMBEDDING_DROPOUT)
            inputs = torch.where(forgotten[..., None], unseen[batch], features[batch])
            odds = network(inputs, batch * embedded, batch > 0)
            scored = (batch > 0) & (labels >= 0)
            loss = nn.functional.binary_cross_entropy_with_logits(
                odds[scored], labels[scored].float()
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return {"words": np.array(words[:EMBEDDED_WORDS]), **network.arrays()}


def train(data: Path) -> dict[str, Array]:
    """Return the arrays of a `Tagger`."""
    torch.manual_seed(0)
    rng = random.Random(0)
    words = RomanisedWords(data, rng)
    arrays = lexicon(words) | {"ngram_weights": ngram_weights(words).astype(np.float16)}
    sentences = list(RomanisedText(data, words, rng).sentences(SENTENCES))
    return arrays | train_network(sentences, WordEvidence(arrays))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    save_model("tagger", train(parser.parse_args().data))

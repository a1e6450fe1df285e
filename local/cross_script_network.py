"""Gradient descent for the small network of `SpellingModel`, on its own NumPy forward pass."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from tqdm import trange

from csasr.scoring.cross_script import CONTEXT, Floats, SpellingModel, windows
from csasr.scoring.graphones import CHUNKS, SOUNDS
from csasr.scoring.ragged import Ints, Mask, Ragged

EMBEDDING, HIDDEN, MIDDLE = 24, 96, 32
ROUNDS, STEPS, BATCH = 4, 1300, 256
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.006, 0.2, 0.3
# The weight above which a true pair is an everyday word.
EVERYDAY = 6


def fit_network(
    graphones: Ints, costs: Ints, cut: Ragged, is_true: Mask, weights: Floats
) -> SpellingModel:
    """Minimise the weighted cross-entropy of pairs, given as rows of graphone codes."""
    rng = np.random.default_rng(0)
    parts = _parts(graphones)
    inputs = (2 * CONTEXT + 1) * EMBEDDING
    shapes = (
        (parts.shape[1], EMBEDDING),
        (inputs + 1, HIDDEN),
        (HIDDEN + 1, MIDDLE),
        (MIDDLE + 1, 1),
    )
    parameters = [rng.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    parameters[-1][-1] = -2.5
    optimiser = _AdamW(parameters, ROUNDS * STEPS)

    def current() -> SpellingModel:
        table, hidden, middle, output = parameters
        unset = np.zeros((), np.float32)
        return SpellingModel(graphones, costs, parts @ table, hidden, middle, output, unset)

    interest = np.ones(len(weights))
    for round_ in trange(ROUNDS, disable=None):
        if round_:
            errors = np.abs(np.exp(-current().doubts_of_cuts(cut)) - is_true)
            # Most pairs are soon easy. The others are drawn more often, and count less to make up.
            interest = 0.03 + errors**0.7
            # An everyday word must match even if it breaks the rules, as sir/सर does.
            weights = weights * np.where(is_true & (weights > EVERYDAY) & (errors > 0.5), 4, 1)
        chances = weights * interest
        for pairs in rng.choice(len(weights), (STEPS, BATCH), p=chances / chances.sum()):
            shares = 1 / interest[pairs] * chances.sum() / weights.sum()
            model = current()
            kept = (rng.random(model.embeddings.shape) > DROPOUT).astype("f4") / (1 - DROPOUT)
            model = replace(model, embeddings=model.embeddings * kept)
            embeddings, *layers = _gradients(model, cut.take(pairs), is_true[pairs], shares)
            optimiser.step([parts.T @ (embeddings * kept), *layers])

    # Half precision halves the compressed file.
    model = current()
    names = ("embeddings", "hidden", "middle", "output")
    return replace(model, **{n: getattr(model, n).astype("f2").astype("f4") for n in names})


def _parts(graphones: Ints) -> sparse.csr_matrix:
    """A graphone's embedding is the sum of its own, its sound's, its chunk's and its letters'."""
    codes = np.concatenate([[0], graphones])
    sound, *letters = np.unravel_index(codes, (len(SOUNDS), 27, 27, 27))
    first = np.where(letters[0], letters[0], np.where(letters[1], letters[1], letters[2]))
    features = (codes, sound, codes % CHUNKS, first, *letters)
    one_hot = [feature[:, None] == np.unique(feature) for feature in features]
    return sparse.csr_matrix(np.hstack(one_hot), dtype=np.float32)


def _gradients(model: SpellingModel, cut: Ragged, is_true: Mask, shares: Floats) -> list[Floats]:
    """Return the gradients of the embeddings and of each layer."""
    rows = windows(cut, model.graphones)
    *inputs, log_odds = model.activations(rows)
    softplus = np.logaddexp(0, log_odds[:, 0])
    doubts = np.bincount(cut.rows, softplus).clip(1e-6, 25)
    # The loss is the doubt for a true pair, and -ln(1 - exp(-doubt)) for a wrong one.
    slopes = shares * np.where(is_true, 1, -1 / np.expm1(doubts))
    delta = (slopes[cut.rows] * -np.expm1(-softplus)).astype(np.float32)[:, None]
    delta[np.abs(delta) < 1e-12] = 0  # Subnormal numbers are slow.
    gradients = []
    for layer, x in zip((model.output, model.middle, model.hidden), inputs[::-1], strict=True):
        gradients.append(np.vstack([x.T @ delta, delta.sum(axis=0)]))
        delta = delta @ layer[:-1].T
        if layer is not model.hidden:
            delta *= x > 0
    entries = np.ones(rows.size, np.float32), rows.ravel(), np.arange(rows.size + 1)
    scatter = sparse.csc_matrix(entries, shape=(len(model.embeddings), rows.size))
    return [scatter @ delta.reshape(rows.size, -1), *gradients[::-1]]


class _AdamW:
    """Updates the parameters in place, at a rate that warms up and then falls to zero."""

    def __init__(self, parameters: list[Floats], steps: int) -> None:
        self.state = [(p, np.zeros_like(p), np.zeros_like(p)) for p in parameters]
        self.rates = (LEARNING_RATE * min(t / 300, 1 - t / steps) for t in range(steps))

    def step(self, gradients: list[Floats]) -> None:
        rate = next(self.rates)
        for (parameter, mean, square), gradient in zip(self.state, gradients, strict=True):
            mean += 0.1 * (gradient + 1e-15 - mean)
            square += 0.01 * (gradient**2 + 1e-12 - square)
            parameter -= rate * (mean / np.sqrt(square) + WEIGHT_DECAY * parameter)

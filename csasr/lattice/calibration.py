"""Fitting confidences to how often words are right, and measuring how well they fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from csasr.graph.scales import Calibration, Scales
from csasr.lattice.evidence import TERMS, coefficients, sigmoid
from csasr.lattice.lattice import Lattice
from csasr.lattice.paths import Floats
from csasr.results import Transcript
from csasr.scoring.alignment import CORRECT, WILDCARD
from csasr.scoring.matching import Texts
from csasr.scoring.utterances import Utterance
from csasr.scoring.words import scored_words, word_sources

_POSTERIOR_SCALES = (0.2, 0.3, 0.45, 0.65, 1.0, 1.4)
# Holds the fit near the raw posteriors where there are few words or few errors.
_PRIOR_PRECISION = 0.5
_BINS = 10


def calibrate(
    lattices: Mapping[str, Lattice], refs: Mapping[str, Utterance], scales: Scales
) -> Scales:
    """Return the scales with a calibration fitted on the best paths, by logistic regression.

    Lattices of pieces keep their raw posteriors.
    """
    ids = [id for id, lattice in lattices.items() if id in refs and not lattice.of_pieces]
    if not ids:
        return scales
    paths = {id: lattices[id].best_arcs(scales) for id in ids}
    transcripts = [lattices[id].transcript(paths[id], scales) for id in ids]
    right = words_right(transcripts, [refs[id] for id in ids])
    known = ~np.isnan(right)
    fits = []
    for sharpness in _POSTERIOR_SCALES:
        trial = replace(scales, calibration=Calibration(sharpness))
        rows = np.concatenate([lattices[id].evidence(paths[id], trial) for id in ids])
        fits.append((*_regress(rows[known], right[known]), sharpness))
    _, fitted, sharpness = min(fits, key=lambda fit: fit[0])
    terms = dict(zip(TERMS, fitted.round(4).tolist(), strict=True))
    return replace(scales, calibration=Calibration(sharpness, **terms))


def words_right(transcripts: Sequence[Transcript], refs: Sequence[Utterance]) -> Floats:
    """Return 1 or 0 for each word in turn, as MER judges it, and NaN where it is not scored."""
    scored = [scored_words(transcript.text) for transcript in transcripts]
    alignment = Texts.encode([ref.words for ref in refs], scored).align_across_scripts()
    outcomes = np.append(alignment.outcomes, CORRECT)[alignment.owners]
    marks = np.where(outcomes == WILDCARD, np.nan, outcomes == CORRECT)
    marks[alignment.inserted] = 0
    remaining = iter(marks)
    right = [np.full(len(transcript.words), np.nan) for transcript in transcripts]
    for own, transcript, words in zip(right, transcripts, scored, strict=True):
        for source in word_sources([word.word for word in transcript.words], words):
            own[source] = np.fmin(own[source], next(remaining))
    return np.concatenate(right)


def calibration_error(transcripts: Sequence[Transcript], refs: Sequence[Utterance]) -> float:
    """Return the expected calibration error over ten bins of equal width."""
    right = words_right(transcripts, refs)
    known = ~np.isnan(right)
    conf = np.array([word.conf for transcript in transcripts for word in transcript.words])[known]
    gaps = np.bincount(np.minimum(conf * _BINS, _BINS - 1).astype(int), conf - right[known])
    return float(np.abs(gaps).sum() / max(1, len(conf)))


def _regress(rows: Floats, right: Floats) -> tuple[float, Floats]:
    """Return the least penalised log loss, and its coefficients, by Newton's method."""
    prior = coefficients(Calibration())
    fitted = np.zeros(len(prior))
    for _ in range(25):
        conf = sigmoid(rows @ fitted)
        gradient = rows.T @ (conf - right) + _PRIOR_PRECISION * (fitted - prior)
        curvature = (rows.T * conf * (1 - conf)) @ rows + _PRIOR_PRECISION * np.eye(len(prior))
        fitted -= np.linalg.solve(curvature, gradient)
    loss = np.logaddexp(0, (1 - 2 * right) * (rows @ fitted)).sum()
    return loss + _PRIOR_PRECISION * np.square(fitted - prior).sum() / 2, fitted

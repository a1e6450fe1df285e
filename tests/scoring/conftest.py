import pytest

from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance


@pytest.fixture(scope="session")
def score_texts():
    """Score (reference, hypothesis) pairs of texts."""

    def run(*pairs, **options):
        refs = {f"u{i}": Utterance.from_text(f"u{i}", ref) for i, (ref, _) in enumerate(pairs)}
        hyps = {f"u{i}": Utterance.from_text(f"u{i}", hyp) for i, (_, hyp) in enumerate(pairs)}
        return score(refs, hyps, **options)

    return run

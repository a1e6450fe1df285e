"""Work folders as stage 8 leaves them, made from a few lines of text."""

from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace

import numpy as np

from csasr.data.store import write_samples
from csasr.lattice.files import write_lattices
from csasr.recipe.transcripts import write_transcripts
from csasr.report.breakdown import Breakdown
from csasr.report.heads import HEADS_FILE, write_heads
from csasr.report.run import Clip, HeldOutSet, Index, Method, Run
from csasr.report.systems import Scored, System, shared_clips
from csasr.results import Transcript, Word
from csasr.scoring.utterances import Utterance
from tests.lattice.cases import sausage

SECONDS = 2


@dataclass(frozen=True)
class Case:
    """A word in Latin letters is English, and any other is Hindi."""

    ref: str
    hyp: str
    speaker: str | None = None
    snr_db: float | None = None
    codec: str | None = None
    id: str | None = None


def transcript(text):
    spans = pairwise(np.arange(len(text.split()) + 1) / 5)
    words = zip(text.split(), spans, strict=True)
    return Transcript(tuple(Word(w, "en" if w.isascii() else "hi", *span) for w, span in words))


def write_run(root, cases, settings=None):
    """`1best` has lattices, in which `rival` comes second, and heads. `cascade` has neither."""
    folder = root / "exp" / "decode"
    named = {case.id or f"u{number:05d}": case for number, case in enumerate(cases)}
    write_samples(root / "clip.wav", np.sin(np.arange(8000 * SECONDS, dtype=np.float32)) / 4)
    write_transcripts(folder / "hyp.jsonl", ((id, transcript(c.hyp)) for id, c in named.items()))
    lattices = {
        id: sausage(*({word: (0, -1), "rival": (-1, -1)} for word in case.hyp.split()))
        for id, case in named.items()
    }
    write_lattices(folder / "1best.lattices", lattices)
    model = SimpleNamespace(
        info=SimpleNamespace(config=SimpleNamespace(lid_blocks=[2]), frame_shift=0.04),
        tokens=SimpleNamespace(languages=("hi", "en")),
    )
    hindi_then_english = np.log([[[0.1, 0.8, 0.1]]] * 25 + [[[0.1, 0.1, 0.8]]] * 25)
    write_heads(folder, model, ((id, hindi_then_english) for id in named))

    clips = {
        id: Clip(
            reference=Utterance.from_transcript(id, transcript(case.ref), case.speaker),
            audio="clip.wav",
            seconds=SECONDS,
            snr_db=case.snr_db,
            codec=case.codec,
        )
        for id, case in named.items()
    }
    plain = Method(hypotheses="exp/decode/hyp.jsonl", lattices=None, heads=None, rates={})
    files = {"lattices": "exp/decode/1best.lattices", "heads": f"exp/decode/{HEADS_FILE}"}
    methods = {"cascade": plain, "1best": plain.model_copy(update=files)}
    held_out = HeldOutSet(clips=clips, snr_is_estimated=False, methods=methods)
    epochs = [{"loss": 2.0}, {"loss": 1.25, "lal": 0.5}]
    index = Index(sets={"dev": held_out, "test": held_out}, epochs=epochs, settings=settings or {})
    (root / "exp" / "results").mkdir()
    (root / "exp" / "results" / "run.json").write_text(index.model_dump_json(), encoding="utf-8")
    return root


def scored_runs(*roots):
    """Return each run's errors on `test`, and their breakdown."""
    systems = [System(Run.load(root), "1best") for root in roots]
    clips = shared_clips(systems, "test")
    scored = [Scored(system, "test", clips) for system in systems]
    return scored, Breakdown(scored, list(clips.values()))

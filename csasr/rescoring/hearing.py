"""Giving saved lattices their audio again, for a rescorer that listens."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from csasr.audio.calls import Audio, Call
from csasr.audio.levelling import levelled
from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.errors import CsasrError
from csasr.hotwords.bias import Hotwords, as_bias
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescorer import ListeningRescorer, Turn
from csasr.rescoring.shortlist import is_too_long, shortlist
from csasr.runtime.named_models import open_model
from csasr.runtime.onnx_model import OnnxModel

Recordings = Mapping[str, Audio] | Callable[[str], Audio]
"""The audio of each utterance, by its id."""

# A network's frames stop a little short of the last sample.
_LEEWAY_SECONDS = 0.2


def under_frames(samples: Samples, lattice: Lattice) -> Samples:
    """Return `Turn.samples`: levelled, and cut or filled with silence to the lattice's length."""
    fitted = np.zeros(round(lattice.num_frames * lattice.frame_shift * SAMPLE_RATE), np.float32)
    if len(own := samples[: len(fitted)]):
        fitted[: len(own)] = levelled(own)
    return fitted


class WithAudio:
    """Hands a listening rescorer its turns with their samples and shortlists.

    Args:
        model: The one that made the lattices. Its network runs only if there are too many
            hotwords to give whole.
    """

    def __init__(
        self,
        rescorer: ListeningRescorer,
        audio: Recordings,
        hotwords: Hotwords | None = None,
        model: str | Path | None = None,
    ) -> None:
        self._rescorer, self._audio = rescorer, audio
        self._model = None if hotwords is None and model is None else open_model(model)
        self._bias = as_bias(hotwords, self._model) if self._model else None

    def __call__(self, turns: Sequence[Turn]) -> list[Lattice]:
        return self._rescorer([self._heard(turn) for turn in turns])

    def check(self, id: str, lattice: Lattice, seconds: float) -> None:
        """Refuse a lattice that this model did not make from so many seconds of audio."""
        if abs((own := lattice.num_frames * lattice.frame_shift) - seconds) > _LEEWAY_SECONDS:
            raise CsasrError(
                f"The audio of '{id}' lasts {seconds:.2f} s, and its lattice {own:.2f} s. "
                "Give the audio that the lattices were decoded from."
            )
        if self._model and lattice.token_digest != self._model.info.token_digest:
            raise CsasrError(
                f"The lattice '{id}' was made by another model than {self._model.path}. "
                "Name the model that decoded it."
            )

    def _heard(self, turn: Turn) -> Turn:
        samples, lattice = self._read(turn.id), turn.lattice
        self.check(turn.id, lattice, len(samples) / SAMPLE_RATE)
        turn = turn._replace(samples=under_frames(samples, lattice))
        if not (self._model and self._bias and len(samples)):
            return turn
        count, tokens = self._rescorer.prompt_hotwords, self._model.tokens
        log_probs = np.empty((0, len(tokens)), np.float32)
        if is_too_long(self._bias, count):
            log_probs = self._network.log_probs(levelled(samples))
        return turn._replace(hotwords=shortlist(self._bias, log_probs, lattice, tokens, count))

    def _read(self, id: str) -> Samples:
        if isinstance(self._audio, Mapping) and id not in self._audio:
            raise CsasrError(f"There is no audio for the lattice '{id}'. Give it under that id.")
        call = Call(self._audio[id] if isinstance(self._audio, Mapping) else self._audio(id))
        if len(call.channels) > 1:
            raise CsasrError(f"The channels of '{id}' differ. Give the one that was decoded.")
        return np.concatenate([np.empty(0, np.float32), *(block[0] for block in call.blocks())])

    @cached_property
    def _network(self) -> OnnxModel:
        assert self._model
        self._model.check_hears_calls()
        return OnnxModel(self._model)

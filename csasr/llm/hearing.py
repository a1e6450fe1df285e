"""What both ways to decode begin with: from a turn to its speech."""

import logging
import threading
from collections.abc import Callable, Sequence

import torch

from csasr.audio.reading import SAMPLE_RATE
from csasr.errors import CsasrError
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescorer import Turn
from csasr.llm.network import SpeechLlm
from csasr.llm.pretrained import weights_dtype
from csasr.llm.speech import MAX_SECONDS, Speech, make_speech
from csasr.runtime.encoder import PretrainedEncoder

logger = logging.getLogger(__name__)

_LEAST_SECONDS = 0.1


class Hearing:
    """A trained network with its encoder. Several threads may use it, and take turns."""

    def __init__(self, network: SpeechLlm, threads: int = 0) -> None:
        self.network, self._lock = network.eval(), threading.Lock()
        self._encoder = (
            None if network.encoder else PretrainedEncoder(network.config.encoder, threads)
        )

    def speech(self, turn: Turn) -> Speech:
        assert turn.samples is not None
        heard = self._encoder(turn.samples) if self._encoder else turn.samples
        return make_speech(heard, turn.lattice, self.network.vocabulary, self.network.config)

    def over(self, turns: Sequence[Turn], decode: Callable[[Turn], Lattice]) -> list[Lattice]:
        """Return what `decode` makes of each turn that can be heard, and the others' lattices."""
        dtype, lattices = weights_dtype(), []
        for turn in turns:
            if not _can_be_heard(turn):
                lattices.append(turn.lattice)
                continue
            mixed = torch.autocast(self.network.device.type, torch.bfloat16, dtype != torch.float32)
            with self._lock, torch.no_grad(), mixed:
                lattices.append(decode(turn))
        return lattices


def _can_be_heard(turn: Turn) -> bool:
    if turn.samples is None:
        raise CsasrError(f"The LLM pass needs the audio of '{turn.id}', and got only its lattice.")
    if turn.lattice.of_pieces:
        raise CsasrError(f"The lattice of '{turn.id}' has pieces. The LLM pass needs one of words.")
    if (seconds := len(turn.samples) / SAMPLE_RATE) > MAX_SECONDS:
        logger.warning("'%s' is over %d s long, so it skips the LLM pass.", turn.id, MAX_SECONDS)
    return _LEAST_SECONDS <= seconds <= MAX_SECONDS

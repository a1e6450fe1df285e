"""An exported streaming model: from the samples of many calls to the scores of their chunks."""

import shlex
import weakref
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession
from pydantic import ValidationError

from csasr.audio.fbank import FbankStream, next_fbanks
from csasr.audio.prosody import ProsodyTracker
from csasr.errors import CsasrError
from csasr.runtime.cache_pool import CachePool
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.session import open_network
from csasr.runtime.streaming_config import ExportConfig, Precision

# Larger batches gain nothing, as their activations no longer fit in the processor's cache.
_BATCH = 32


class StreamState(FbankStream):
    """One call's waiting samples and caches. Dropping it frees them."""

    def __init__(self, frames: int, shift: int, pool: CachePool, slot: int) -> None:
        super().__init__(frames, shift)
        self.pool, self.slot, self.steps = pool, slot, 0
        self.prosody = ProsodyTracker()
        self.next_prosody: NDArray[np.float32] | None = None
        weakref.finalize(self, pool.release, slot)


class StreamingModel:
    """A call's scores are those of the masked full pass, whichever calls share its batches.

    Threads may share the model, as long as each state is used by one of them at a time.
    """

    def __init__(
        self, folder: ModelFolder, threads: int = 1, precision: Precision = "int8"
    ) -> None:
        self._info, self._columns = folder.info, len(folder.tokens)
        self._session, self.config = _open(folder, threads, precision)
        self._chunk, _, self._look_ahead = self.config.frames(self._info.frame_rate)
        self.chunk_seconds = self._chunk / self._info.frame_rate
        self.look_ahead_seconds = self._look_ahead / self._info.frame_rate
        self.lag_frames = self._info.lag_frames  # The scores come this late, after blanks.
        self.lag_seconds = self.lag_frames / self._info.frame_rate
        self._shapes = {source.name: source.shape[1:] for source in self._session.get_inputs()}
        self._pools: list[CachePool] = []

    def start(self) -> StreamState:
        stride = self._info.stride
        frames, shift = (self._chunk + self._look_ahead) * stride, self._chunk * stride
        for pool in self._pools:
            if (slot := pool.claim()) is not None:
                return StreamState(frames, shift, pool, slot)
        self._pools.append(CachePool(self._shapes["keys"], self._shapes["recent"]))
        return self.start()

    def prepare(self, state: StreamState) -> None:
        """Do what is one call's alone in its next `step`, so that a fault in it spares the rest."""
        if state.missing > 0:
            raise ValueError("A state's next chunk is not whole. Feed it until none is `missing`.")
        if self._info.config.prosody and state.next_prosody is None:
            state.next_prosody = state.prosody(state.peek(), self._look_ahead * self._info.stride)

    def step(self, states: Sequence[StreamState]) -> NDArray[np.float32]:
        """Run the next chunk of each call, and return (calls, chunk frames, tokens)."""
        for state in states:
            self.prepare(state)
        scores = np.empty((len(states), self._chunk, self._columns), np.float32)
        for pool in self._pools:
            rows = [row for row, state in enumerate(states) if state.pool is pool]
            for first in range(0, len(rows), _BATCH):
                batch = rows[first : first + _BATCH]
                scores[batch] = self._run([states[row] for row in batch], pool)
        return scores

    def _run(self, states: list[StreamState], pool: CachePool) -> NDArray[np.float32]:
        inputs = {
            "features": self._features(states),
            "keys": pool.keys,
            "recent": pool.recent,
            "slots": np.array([state.slot for state in states], np.int64),
            "steps": np.array([state.steps for state in states], np.int64),
        }
        scores, new_keys, new_recent = self._session.run(None, inputs)
        for state, keys, recent in zip(states, new_keys, new_recent, strict=True):
            oldest = state.steps * self._chunk % pool.keys.shape[2]
            pool.keys[state.slot, :, oldest : oldest + self._chunk] = keys
            pool.recent[state.slot] = recent
            state.steps, state.next_prosody = state.steps + 1, None
        return scores

    def _features(self, states: list[StreamState]) -> NDArray[np.float32]:
        config = self._info.config
        if not config.prosody:
            return next_fbanks(states, config.fbank)
        prosody = np.array([state.next_prosody for state in states])
        return np.concatenate([next_fbanks(states, config.fbank), prosody], axis=-1)


def _open(
    folder: ModelFolder, threads: int, precision: Precision
) -> tuple[InferenceSession, ExportConfig]:
    if folder.info.config.encoder:
        raise CsasrError(
            f"{folder.path} has a pretrained front end, which cannot run chunk by chunk. "
            "Use Recognizer.stream, which encodes the open utterance again."
        )
    path = folder.streaming_files[precision]
    command = f"csasr export --model {shlex.quote(str(folder.path))}"
    if not path.is_file():
        raise CsasrError(f"{folder.path} has no {path.name}. Run `{command}`.")
    try:
        session = open_network(path, threads)
        metadata = session.get_modelmeta().custom_metadata_map
        config = ExportConfig.model_validate_json(metadata["config"])
    except (CsasrError, KeyError, ValidationError) as error:
        raise CsasrError(f"{path} is damaged. Run `{command}`.") from error
    if not folder.export_stamp().items() <= metadata.items():
        raise CsasrError(
            f"{path} was made from other weights, tokens or tuning. Run `{command} {config}`."
        )
    return session, config

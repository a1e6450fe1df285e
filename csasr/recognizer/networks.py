"""A model's two networks, for recordings and for live calls. Each is loaded only if it is used."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from threading import Lock
from typing import TypeVar, get_args

from csasr.errors import CsasrError
from csasr.recognizer.live.scorers import ChunkScorer, Scorer, WindowScorer
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.onnx_model import OnnxModel
from csasr.runtime.streaming_config import Precision
from csasr.runtime.streaming_model import StreamingModel

_T = TypeVar("_T")


class Networks:
    def __init__(self, model: ModelFolder, threads: int, precision: Precision, live: bool) -> None:
        """Start to load the one that is expected to be used. `threads` is for whole segments."""
        if precision not in get_args(Precision):
            raise CsasrError(f"The precision must be int8 or float, not '{precision}'.")
        model.check_hears_calls()
        self._info = model.info
        self.whole = _once(partial(OnnxModel, model, threads))
        self._chunked = _once(partial(StreamingModel, model, precision=precision))
        self._first = in_background(self.scorers if live else self.whole)

    def wait(self) -> None:
        """Wait for that loading to end, and raise its errors."""
        self._first.result()

    def scorers(self) -> Callable[[], Scorer]:
        """Return what starts the scorer of a live turn."""
        if self._info.config.encoder:
            return partial(WindowScorer, self.whole(), self._info.frame_rate)
        return partial(ChunkScorer, self._chunked())


def in_background(load: Callable[[], _T]) -> Future[_T]:
    loader = ThreadPoolExecutor(1)
    loading = loader.submit(load)
    loader.shutdown(wait=False)
    return loading


def _once(load: Callable[[], _T]) -> Callable[[], _T]:
    lock, cached = Lock(), cache(load)

    def loaded() -> _T:
        with lock:
            return cached()

    return loaded

"""Decoding a set of cuts in batches, for stage 6 and `csasr decode`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from lhotse import CutSet, MonoCut
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from csasr.data.cuts import load_samples
from csasr.files import replacing
from csasr.fsa.install import k2_problem
from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.hotwords.bias import Bias
from csasr.lattice.lattice import Lattice
from csasr.model.acoustic import AcousticModel
from csasr.model.chunking import Chunking
from csasr.recipe.config import ChunkingConfig
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.work_dir import WorkDir
from csasr.runtime.windows import LogProbs
from csasr.search.decoder import Decoder

logger = logging.getLogger(__name__)

_CUTS_AT_ONCE = 64


class LatticeDecoder(Protocol):
    def decode(self, log_probs: Sequence[LogProbs], scales: Scales) -> list[Lattice]: ...


@dataclass(frozen=True)
class BiasedDecoder:
    """Our search, listening for the same hotwords in every utterance."""

    decoder: Decoder
    hotwords: Bias

    def decode(self, log_probs: Sequence[LogProbs], scales: Scales) -> list[Lattice]:
        return self.decoder.decode(log_probs, scales, self.hotwords)


class AcousticScores:
    """The network's output for a set of cuts. With a `cache` folder, it is computed only once."""

    def __init__(
        self,
        model: AcousticModel,
        cuts: CutSet,
        cache: Path | None = None,
        chunking: Chunking | None = None,
    ) -> None:
        self._model, self._cuts, self._cache, self._chunking = model, list(cuts), cache, chunking

    def __len__(self) -> int:
        return len(self._cuts)

    def batches(self, prior_scale: float) -> Iterator[dict[str, LogProbs]]:
        """Yield the scores that a search reads, by cut id."""
        for start in range(0, len(self._cuts), _CUTS_AT_ONCE):
            cuts = self._cuts[start : start + _CUTS_AT_ONCE]
            log_probs = self._log_probs(cuts, f"{start}.safetensors")
            yield {
                cut.id: self._model.search_scores(own, prior_scale)
                for cut, own in zip(cuts, log_probs, strict=True)
            }

    def _log_probs(self, cuts: Sequence[MonoCut], name: str) -> list[LogProbs]:
        if self._cache:
            with suppress(FileNotFoundError, SafetensorError, KeyError):
                stored = load_file(self._cache / name)
                return [stored[str(index)] for index in range(len(cuts))]
        log_probs = self._model.log_probs([load_samples(cut) for cut in cuts], self._chunking)
        if self._cache:
            with replacing(self._cache / name) as new:
                save_file({str(index): own for index, own in enumerate(log_probs)}, new)
        return log_probs


def cached_scores(
    work: WorkDir, model: AcousticModel, name: str, cuts: CutSet, chunking: Chunking | None = None
) -> AcousticScores:
    """Return the scores of the work folder's model for its set `name`, kept in its cache."""
    weights = fingerprint([work.model.weights_file, work.model.info_file, *(chunking or ())])
    folder = work.cache / "scores" / f"{weights}-{work.digests()[name]}"
    return AcousticScores(model, cuts, folder, chunking)


def in_frames(config: ChunkingConfig | None, model: AcousticModel) -> Chunking | None:
    if config is None:
        return None
    seconds = config.chunk, config.history, config.look_ahead
    return Chunking(*(round(one * model.info.frame_rate) for one in seconds))


def choose_decoder(
    graph: Graph, model: AcousticModel, search: SearchConfig, engine: str
) -> LatticeDecoder:
    arguments = graph, model.tokenizer.tokens, search, model.info.frame_shift
    if engine == "k2":
        if not (problem := k2_problem()):
            from csasr.fsa.decode import K2Decoder

            return K2Decoder(*arguments, model.device)
        logger.warning("Decoding with csasr's own search, as %s", problem)
    return Decoder(*arguments)


def decode_cuts(
    decoder: LatticeDecoder, scores: AcousticScores, scales: Scales, prior_scale: float, title: str
) -> Iterator[tuple[str, Lattice]]:
    with tqdm(desc=title, total=len(scores), unit="cut", leave=False, disable=None) as progress:
        for batch in scores.batches(prior_scale):
            yield from zip(batch, decoder.decode(list(batch.values()), scales), strict=True)
            progress.update(len(batch))

"""Decoding a set of cuts in batches, for stage 6 and `csasr decode`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Protocol

from lhotse import CutSet, MonoCut
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from csasr.batching import batched
from csasr.data.cuts import load_samples
from csasr.files import replacing
from csasr.fsa.install import k2_problem
from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.hotwords.bias import Bias
from csasr.lattice.lattice import Lattice
from csasr.model.acoustic import AcousticModel, Posteriors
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


class SearchScores(Protocol):
    def __len__(self) -> int: ...

    def batches(self, prior_scale: float) -> Iterator[dict[str, LogProbs]]: ...


@dataclass(frozen=True)
class BiasedDecoder:
    """Our search, listening for the same hotwords in every utterance."""

    decoder: Decoder
    hotwords: Bias

    def decode(self, log_probs: Sequence[LogProbs], scales: Scales) -> list[Lattice]:
        return self.decoder.decode(log_probs, scales, self.hotwords)


class AcousticScores:
    """The network's output for a set of cuts. With a `cache` folder, it is computed only once.

    For a part of a set, `first` is the place of its first cut.
    """

    def __init__(
        self,
        model: AcousticModel,
        cuts: Iterable[MonoCut],
        cache: Path | None = None,
        chunking: Chunking | None = None,
        first: int = 0,
    ) -> None:
        self._model, self._cuts, self._cache, self._chunking = model, list(cuts), cache, chunking
        self._first = first

    def __len__(self) -> int:
        return len(self._cuts)

    def batches(self, prior_scale: float) -> Iterator[dict[str, LogProbs]]:
        """Yield the scores that a search reads, by cut id."""
        search_scores = self._model.search_scores
        for batch in self._batches():
            yield {id: search_scores(own.tokens, prior_scale) for id, own in batch.items()}

    def heads(self) -> Iterator[tuple[str, LogProbs]]:
        """Yield each cut's id, and the log-posteriors of the language heads."""
        return ((id, own.languages) for batch in self._batches() for id, own in batch.items())

    def _batches(self) -> Iterator[dict[str, Posteriors]]:
        for start, cuts in in_batches(self._cuts):
            posteriors = self._posteriors(cuts, f"{self._first + start}.safetensors")
            yield {cut.id: own for cut, own in zip(cuts, posteriors, strict=True)}

    def _posteriors(self, cuts: Sequence[MonoCut], name: str) -> list[Posteriors]:
        if self._cache:
            with suppress(FileNotFoundError, SafetensorError, KeyError):
                stored = load_file(self._cache / name)
                return [Posteriors(stored[f"{i}"], stored[f"{i}.heads"]) for i in range(len(cuts))]
        posteriors = self._model.posteriors([load_samples(cut) for cut in cuts], self._chunking)
        if self._cache:
            arrays = {f"{i}": own.tokens for i, own in enumerate(posteriors)}
            arrays |= {f"{i}.heads": own.languages for i, own in enumerate(posteriors)}
            with replacing(self._cache / name) as new:
                save_file(arrays, new)
        return posteriors


def cached_scores(
    work: WorkDir, model: AcousticModel, name: str, cuts: CutSet, chunking: Chunking | None = None
) -> AcousticScores:
    """Return the scores of the work folder's model for its set `name`, kept in its cache."""
    return AcousticScores(model, cuts, scores_folder(work, name, chunking), chunking)


def scores_folder(work: WorkDir, name: str, chunking: Chunking | None) -> Path:
    weights = fingerprint([work.model.weights_file, work.model.info_file, *(chunking or ())])
    return work.cache / "scores" / f"{weights}-{work.digests()[name]}"


def in_batches(cuts: Iterable[MonoCut]) -> Iterator[tuple[int, list[MonoCut]]]:
    """Yield the place of each batch's first cut, and its cuts."""
    return zip(count(0, _CUTS_AT_ONCE), batched(cuts, _CUTS_AT_ONCE))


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
    decoder: LatticeDecoder, scores: SearchScores, scales: Scales, prior_scale: float, title: str
) -> Iterator[tuple[str, Lattice]]:
    with tqdm(desc=title, total=len(scores), unit="cut", leave=False, disable=None) as progress:
        for batch in scores.batches(prior_scale):
            yield from zip(batch, decoder.decode(list(batch.values()), scales), strict=True)
            progress.update(len(batch))

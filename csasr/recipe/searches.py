"""Search a set of cuts in batches, on any workers, going on from where an earlier run stopped.

A task names the model and the graph, and each worker loads them once.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from operator import length_hint
from pathlib import Path
from typing import NamedTuple

from lhotse import MonoCut
from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

from csasr.cluster.sharing import require_shared
from csasr.cluster.workers import Workers
from csasr.data.cuts import load_samples
from csasr.errors import CsasrError
from csasr.graph.config import SearchConfig
from csasr.graph.graph import graph_digest
from csasr.graph.scales import Scales
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.files import read_lattices, write_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.thinning import thinned
from csasr.model.acoustic import AcousticModel
from csasr.model.chunking import Chunking
from csasr.recipe.decoding import (
    AcousticScores,
    BiasedDecoder,
    LatticeDecoder,
    choose_decoder,
    in_batches,
)
from csasr.recipe.encoder_cache import load_model
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.graphs import open_graph
from csasr.results import Transcript
from csasr.runtime.model_folder import ModelFolder
from csasr.search.decoder import Decoder
from csasr.text.hotwords import Hotword

_WORDS_FILE = "words.json"
_WORDS = TypeAdapter(list[Transcript])


class Decoded(NamedTuple):
    id: str
    lattice: Lattice
    words: Transcript  # The best path, with the confidences of the lattice before thinning.


@dataclass(frozen=True)
class Searcher:
    """What a worker has to load.

    Attributes:
        graph: None stands for that of the model's own LM.
        engine: With hotwords it is always our own.
        work: The work folder whose model this is, for its cache of encoder output.
        version: A hash of the files, since a worker may outlive them.
    """

    model: Path
    graph: Path | None
    search: SearchConfig
    engine: str = "own"
    hotwords: tuple[Hotword, ...] = ()
    work: Path | None = None
    version: str = field(init=False)

    def __post_init__(self) -> None:
        model = ModelFolder(self.model)
        graph = graph_digest(self.graph) if self.graph else [model.lm_file, model.lexicon_file]
        files = [model.weights_file, model.info_file, model.spelling_file, graph]
        version = fingerprint([files, self.search, self.engine, self.hotwords])
        object.__setattr__(self, "version", version)


@dataclass(frozen=True)
class Search:
    """One pass over cuts.

    Attributes:
        density: The most arcs for each word that a lattice keeps. None keeps all.
        progress: A folder in which finished batches are kept, by their content.
    """

    searcher: Searcher
    scales: Scales
    prior_scale: float
    density: float | None = None
    chunking: Chunking | None = None
    progress: Path | None = None

    def run(
        self, cuts: Iterable[MonoCut], workers: Workers, title: str, cache: Path | None = None
    ) -> Iterator[Decoded]:
        """Yield in the order of `cuts`. `cache` is their folder of acoustic scores."""
        batches = (_Batch(self, own, first, cache) for first, own in in_batches(cuts))
        with tqdm(
            desc=title, total=length_hint(cuts), unit="cut", leave=False, disable=None
        ) as bar:
            for decoded in workers.map(_search_once, batches):
                yield from decoded
                bar.update(len(decoded))


class _Batch(NamedTuple):
    search: Search
    cuts: Sequence[MonoCut]
    first: int  # The place of its first cut in the set.
    cache: Path | None


def unload() -> None:
    """Free this process's model and graph, which may be on a GPU."""
    _load.cache_clear()


def _search_once(batch: _Batch) -> list[Decoded]:
    progress = batch.search.progress
    require_shared(Path(batch.cuts[0].recording.sources[0].source).parent.parent)
    if not progress:
        return _search(batch)
    require_shared(progress)
    folder = progress / _key(batch)
    with suppress(FileNotFoundError, ValidationError, CsasrError):
        words = _WORDS.validate_json((folder / _WORDS_FILE).read_bytes())
        return [Decoded(*pair, own) for pair, own in zip(read_lattices(folder), words, strict=True)]
    decoded = _search(batch)
    write_lattices(folder, ((id, lattice) for id, lattice, _ in decoded))
    (folder / _WORDS_FILE).write_bytes(_WORDS.dump_json([own.words for own in decoded]))
    return decoded


def _key(batch: _Batch) -> str:
    search = batch.search
    settings = search.scales, search.prior_scale, search.density, search.chunking
    digest = hashlib.sha256(repr((search.searcher.version, settings)).encode())
    for cut in batch.cuts:
        digest.update(repr((cut.id, cut.duration)).encode())
        digest.update(load_samples(cut).tobytes())
    return digest.hexdigest()[:24]


def _search(batch: _Batch) -> list[Decoded]:
    search = batch.search
    model, decoder = _load(search.searcher)
    scores = AcousticScores(model, batch.cuts, batch.cache, search.chunking, batch.first)
    [log_probs] = scores.batches(search.prior_scale)
    lattices = decoder.decode(list(log_probs.values()), search.scales)
    return [
        Decoded(id, thinned(own, search.density) if search.density else own, own.best_path())
        for id, own in zip(log_probs, lattices, strict=True)
    ]


@lru_cache(maxsize=1)
def _load(searcher: Searcher) -> tuple[AcousticModel, LatticeDecoder]:
    require_shared(searcher.model, searcher.graph or searcher.model)
    folder = ModelFolder(searcher.model)
    model = load_model(WorkDir(searcher.work)) if searcher.work else AcousticModel.load(folder)
    graph = open_graph(folder, searcher.graph)
    if not searcher.hotwords:
        return model, choose_decoder(graph, model, searcher.search, searcher.engine)
    ours = Decoder(graph, folder.tokens, searcher.search, folder.info.frame_shift)
    return model, BiasedDecoder(ours, compile_hotwords(searcher.hotwords, folder))

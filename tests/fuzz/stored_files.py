"""Graphs, lattices and models with wrong contents but right checksums, and all that reads them."""

import json
from dataclasses import replace
from functools import cache

import numpy as np

from csasr.graph.build import build_graph
from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.confusion import mbr_path
from csasr.lattice.files import read_lattices, write_lattices
from csasr.lattice.nbest import nbest
from csasr.lattice.oracle import oracle_path
from csasr.lattice.rescore import rescore_with_ngram
from csasr.lattice.thinning import thinned
from csasr.lm.files import read_lm, write_lm
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.runtime.model_folder import ModelFolder, ModelInfo, Tuning
from csasr.runtime.saved_scores import saved_scores
from csasr.search.decoder import Decoder
from csasr.search.live import LiveSearch
from tests.fuzz.mutations import mutated_array, mutated_bytes, mutated_json
from tests.graph.cases import LEXICON, SENTENCES, SHIFT, TOKENS, say, small_graph
from tests.hotwords.cases import small_model
from tests.lattice.cases import random_lattice

NARROW = SearchConfig(max_active=4)
SAID = say("▁lo an _ ▁do ▁ka", 0.6)


def use_lattice(lattice):
    lattice.best_path().to_json()
    nbest(lattice, n=3)
    mbr_path(lattice)
    oracle_path(lattice, "pay loan")
    thinned(lattice, 2)
    rescore_with_ngram(lattice, small_model().lm)


def use_graph(graph, tokens=TOKENS, log_probs=SAID, hotwords=None, config=NARROW):
    decoder = Decoder(graph, tokens, config, SHIFT)
    decoder.best_path(log_probs)
    search = LiveSearch(decoder, hotwords)
    search.advance(log_probs)
    search.words()
    use_lattice(search.finish())


def use_lm(lm):
    rescore_with_ngram(random_lattice(0), lm)
    use_graph(build_graph(LEXICON, lm, TOKENS))


def _use_small_model(graph, **options):
    model = small_model()
    hotwords = compile_hotwords(["कमरा", "मेराघर"], model)
    use_graph(graph, model.tokens, model.hear("मेरा घर", 0.7, 1), hotwords, **options)


def _damage_json(rng, path):
    path.write_text(json.dumps(mutated_json(rng, json.loads(path.read_text()))))


def _damage_archive(rng, path):
    if rng.random() < 0.2:
        return path.write_bytes(mutated_bytes(rng, path.read_bytes()))
    with np.load(path) as archive:
        arrays = dict(archive)
    name = rng.choice(list(arrays))
    if name == "index":
        index = json.dumps(mutated_json(rng, json.loads(arrays[name].tobytes())))
        arrays[name] = np.frombuffer(index.encode(), np.uint8)
    else:
        arrays[name] = mutated_array(rng, np.atleast_1d(arrays[name]))
    return np.savez(path, **arrays)


def _graph(rng, folder):
    graph = small_model().graph
    part = rng.choice(["arcs", "arcs", "arcs", "states", "backoff_states", "words", "header"])
    if part in graph.fst._fields:
        table = mutated_array(rng, getattr(graph.fst, part))
        table = np.ascontiguousarray(table if table.dtype.names else graph.fst.arcs[:1])
        graph = replace(graph, fst=graph.fst._replace(**{part: table}))
    elif part == "backoff_states":
        graph = replace(graph, backoff_states=mutated_array(rng, graph.backoff_states))
    elif part == "words":
        words = (rng.choice([word, word, "", "a b", "1 " * 9999 + "\n"]) for word in graph.words)
        graph = replace(graph, words=tuple(words))
    graph.save(folder)
    if part == "header":
        _damage_json(rng, folder / "csasr-graph.json")
    _use_small_model(Graph.load(folder, small_model().tokens))


def _lattices(rng, folder):
    write_lattices(folder, {id: random_lattice(rng.randrange(99)) for id in "ab"})
    if rng.random() < 0.1:
        _damage_json(rng, folder / "csasr-lattices.json")
    else:
        _damage_archive(rng, folder / "shard-00000.npz")
    for id, lattice in read_lattices(folder):
        f"{id.strip()} {lattice.words} {lattice.langs}".encode()
        use_lattice(lattice)


def _lm(rng, folder):
    write_lm(_small_lm(), folder / "lm.npz")
    _damage_archive(rng, folder / "lm.npz")
    use_lm(read_lm(folder / "lm.npz"))


def _saved_scores(rng, folder):
    np.savez(folder / "scores.npz", a=SAID)
    _damage_archive(rng, folder / "scores.npz")
    for _, load in saved_scores(folder / "scores.npz"):
        Decoder(_small_graph(), TOKENS, NARROW, SHIFT).decode([load()])[0].best_path()


def _model(rng, folder):
    small, model = small_model(), ModelFolder(folder)
    sizes = {"frame_rate": 25, "feature_width": 64, "prior_scale": 0}
    info = ModelInfo(config={}, token_digest=small.tokens.digest, **sizes)
    small.tokenizer.save(folder)
    model.info_file.write_text(info.model_dump_json(exclude_defaults=True))
    model.tuning_file.write_text(Tuning(search=NARROW).model_dump_json())
    name = rng.choice(["model.json", "inventories.json", "hi-deva.model", *["tuning.json"] * 3])
    if name.endswith(".json"):
        _damage_json(rng, folder / name)
    else:
        (folder / name).write_bytes(mutated_bytes(rng, (folder / name).read_bytes()))
    assert model.tokens and model.info.stride and model.info.frame_shift > 0
    _use_small_model(replace(small.graph, scales=model.tuning.scales), config=model.tuning.search)


_small_graph = cache(small_graph)


@cache
def _small_lm():
    return train_kneser_ney(SENTENCES, 3)


CASES = {
    "graph": _graph,
    "lattice shards": _lattices,
    "lm.npz": _lm,
    "scores.npz": _saved_scores,
    "model": _model,
}

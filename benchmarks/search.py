"""Time our search beside k2, kaldi-decoder and pyctcdecode, on one model's posteriors.

    python benchmarks/search.py MODEL TABLE.jsonl [--seconds 120] [--peers k2 kaldi pyctcdecode]

TABLE is one of those in a recipe's `data/corpus`. Speeds are seconds of audio per CPU second, from
log-probabilities on, with the model's own LM and scales. Each decoder goes down a ladder of beams,
and counts with its fastest row that is within half a point of the first row's MER. Against
pyctcdecode, which has its default pruning, we count with our fastest row that has fewer errors.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from heard_sets import HeardSet, hear_table, timed

from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.openfst import rescaled, write_fst
from csasr.lattice.lattice import Lattice
from csasr.lm.arpa import write_arpa
from csasr.lm.files import read_lm
from csasr.recognizer.graphs import open_graph
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from csasr.search.decoder import Decoder

ICEFALL = SearchConfig(search_beam=20, lattice_beam=8, max_active=10_000, blank_threshold=1)
LADDER = [
    SearchConfig(search_beam=beam, max_active=active)
    for beam, active in (
        (20, 2000),
        (20, 500),
        (20, 200),
        (16, 500),
        (16, 100),
        (12, 200),
        (9, 100),
    )
]
EQUAL_MER = 0.5

Row = tuple[float, float]
"""A speed and an MER."""


def row(name: str, setting: str, heard: HeardSet, texts: list[str], spent: float) -> Row:
    speed, mer = heard.seconds / spent, heard.score(texts).mer
    print(f"| {name} | {setting} | {mer:.1f} | {speed:,.{int(speed < 10)}f} |", flush=True)
    return speed, mer


def fastest(rows: Iterable[Row], mer: float) -> float:
    return max((speed for speed, own in rows if own <= mer + EQUAL_MER), default=np.nan)


def beams(config: SearchConfig) -> str:
    return f"{config.search_beam:g}, {config.max_active}"


def lattice_row(
    name: str, config: SearchConfig, heard: HeardSet, decode: Callable[..., list[Lattice]]
) -> Row:
    decode([heard.log_probs[0][:10]])
    lattices, spent = timed(lambda: decode(heard.log_probs))
    return row(name, beams(config), heard, [own.best_path().text for own in lattices], spent)


def against_k2(model: ModelFolder, graph: Graph, heard: HeardSet) -> str:
    from csasr.fsa.decode import K2Decoder

    k2 = K2Decoder(graph, model.tokens, ICEFALL, heard.frame_shift)
    theirs, ours = [], []
    for config in ICEFALL, *LADDER:
        k2.config = config
        decoder = Decoder(graph, model.tokens, config, heard.frame_shift)
        theirs.append(lattice_row("k2", config, heard, k2.decode))
        ours.append(lattice_row("csasr, lattices", config, heard, decoder.decode))
    (baseline, mer), best = theirs[0], fastest(ours, theirs[0][1])
    return (
        f"Lattices: {best / baseline:.0f}x k2 with icefall's beams ({ours[0][0] / baseline:.1f}x "
        f"with those beams too), and {best / fastest(theirs, mer):.1f}x k2 with tuned beams."
    )


def against_kaldi(model: ModelFolder, graph: Graph, heard: HeardSet) -> str:
    import kaldifst
    from kaldi_decoder import DecodableCtc, FasterDecoder, FasterDecoderOptions

    fst = rescaled(graph.fst, graph.scales.lm_scale, graph.scales.word_bonus)
    with tempfile.TemporaryDirectory() as folder:
        write_fst(fst, Path(folder, "HLG.fst"))
        hlg = kaldifst.StdConstFst.read(f"{folder}/HLG.fst")

    def kaldi(config: SearchConfig) -> list[str]:
        options = FasterDecoderOptions(beam=config.search_beam, max_active=config.max_active)
        decoder, texts = FasterDecoder(hlg, options), []
        for log_probs in heard.log_probs:
            decoder.decode(DecodableCtc(log_probs))
            _, _, labels, _ = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
            texts.append(" ".join(graph.words[label] for label in labels))
        return texts

    def csasr(config: SearchConfig) -> list[str]:
        decoder = Decoder(graph, model.tokens, config, heard.frame_shift)
        return [decoder.best_path(log_probs).text for log_probs in heard.log_probs]

    csasr(LADDER[-1])
    theirs, ours = (
        [row(name, beams(c), heard, *timed(lambda c=c, run=run: run(c), 2)) for c in LADDER]
        for name, run in (("FasterDecoder", kaldi), ("csasr, best path", csasr))
    )
    ratio = fastest(ours, theirs[0][1]) / fastest(theirs, theirs[0][1])
    return f"Best path: {ratio:.1f}x FasterDecoder."


def against_pyctcdecode(model: ModelFolder, graph: Graph, heard: HeardSet) -> str:
    from pyctcdecode import build_ctcdecoder

    logging.getLogger("pyctcdecode").setLevel(logging.ERROR)
    # It knows pieces by their letters, so those of several inventories are added together.
    columns: dict[str, list[int]] = {}
    for token, (symbol, lang) in enumerate(
        zip(model.tokens.symbols, model.tokens.langs, strict=True)
    ):
        columns.setdefault(symbol.partition("@")[0] if lang else "", []).append(token)
    merged = [
        np.stack([np.logaddexp.reduce(own[:, c], axis=1) for c in columns.values()], axis=1)
        for own in heard.log_probs
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_arpa(read_lm(model.lm_file), Path(folder, "lm.arpa"))
        peer = build_ctcdecoder(list(columns), f"{folder}/lm.arpa", list(graph.words[1:]))
    theirs = []
    for alpha, beta in (0.5, 1.5), (graph.scales.lm_scale, graph.scales.word_bonus):
        peer.reset_params(alpha=alpha, beta=beta)
        texts, spent = timed(lambda: [peer.decode(own) for own in merged])
        theirs.append(
            row("pyctcdecode", f"alpha {alpha:.2g}, beta {beta:.2g}", heard, texts, spent)
        )
    ours = []
    for config in LADDER:
        decoder = Decoder(graph, model.tokens, config, heard.frame_shift)
        ours.append(lattice_row("csasr, lattices", config, heard, decoder.decode))
    peer_speed, peer_mer = min(theirs, key=lambda own: own[1])
    speed, mer = max((own for own in ours if own[1] < peer_mer), default=ours[0])
    return f"{speed / peer_speed:.0f}x pyctcdecode, with MER {mer:.1f} against {peer_mer:.1f}."


PEERS = {"k2": against_k2, "kaldi": against_kaldi, "pyctcdecode": against_pyctcdecode}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("table", type=Path)
    parser.add_argument(
        "--graph", type=Path, help="the graph of the model's own LM, if it is built"
    )
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    args = parser.parse_args()
    model = open_model(args.model)
    graph, heard = open_graph(model, args.graph), hear_table(model, args.table).first(args.seconds)
    print(f"{len(heard.texts)} utterances, {heard.seconds:.0f} s; {graph.num_arcs:,} arcs.\n")
    print(f"| Search | Beam, active | MER | x real time |\n{'| --- ' * 4}|")
    verdicts = [PEERS[name](model, graph, heard) for name in args.peers]
    print("", *verdicts, sep="\n")

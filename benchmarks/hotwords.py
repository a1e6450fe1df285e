"""Measure what a list of hotwords gains, harms and costs, with few distractors and with many.

    python benchmarks/hotwords.py MODEL SPOKEN.jsonl --data DATA [--other OTHER.jsonl] [--list FILE]
        [--snr DB] [--distractors 15 5000] [--sweep threshold=4,5,6 doubt_scale=2,3]

The tables are those in a recipe's `data/corpus`. SPOKEN has the names in it. Without `--list`, each
of its references is taken to hold one name in Latin letters. Harm is measured on the clips
without a name in OTHER, by default SPOKEN. Distractors are districts, names and words from DATA.

SPOKEN need not be the model's own: the demo's `test.jsonl`, with its `hotwords.txt` as the list,
has synthetic voices for any model. `--snr` adds DATA's held-out noises to both tables.
"""

import argparse
import itertools
import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from call_clips import name_in
from heard_sets import HeardSet, hear_table, timed

from csasr.files import read_lines
from csasr.graph.config import HotwordConfig
from csasr.hotwords.bias import MAX_HOTWORDS, Bias, compile_hotwords
from csasr.recognizer.graphs import open_graph
from csasr.runtime.named_models import open_model
from csasr.scoring.cross_script import cross_script_matches
from csasr.scoring.ragged import Ragged
from csasr.search.decoder import Decoder
from csasr.search.spotting import likeliest_hotwords
from csasr.text.hotwords import read_hotwords
from csasr.text.normalise import normalise

DISTRACTORS = (
    "indian-districts/places.tsv",
    "indian-names/names.tsv",
    "dakshina-hi/hi.translit.sampled.train.tsv",
)
TIMED_FIRST = 5000  # Before anything is loaded.


def distractors(data: Path, texts: list[str]) -> list[str]:
    """Return districts, then names and words together, that the texts have in neither script."""
    rng = random.Random(0)
    places, names, words = (
        sorted({line.split("\t")[0] for line in read_lines(data / "text" / name)[1:]} - {""})
        for name in DISTRACTORS
    )
    rng.shuffle(places)
    rng.shuffle(words)
    common = names + words[: len(names)]
    rng.shuffle(common)
    spare = list(dict.fromkeys(places + common + words[len(names) :]))
    said = sorted({word for text in texts for word in normalise(text)})
    parts = [word for phrase in spare for word in normalise(phrase)]
    left, right = (
        Ragged(np.arange(first, first + len(own)), np.array([0, len(own)]))
        for first, own in ((0, said), (len(said), parts))
    )
    spoken = {*said, *(parts[j] for _, j in cross_script_matches(left, right, said + parts))}
    return [phrase for phrase in spare if not spoken.issuperset(normalise(phrase))]


def split(heard: HeardSet, names: list[str], wanted: bool) -> HeardSet:
    rows = [i for i, text in enumerate(heard.texts) if any(n in text for n in names) == wanted]
    texts, log_probs = [heard.texts[i] for i in rows], [heard.log_probs[i] for i in rows]
    return HeardSet(texts, log_probs, heard.frame_shift)


@dataclass
class Trial:
    names: list[str]
    spoken: HeardSet
    other: HeardSet

    def cells(self, decoder: Decoder, bias: Bias) -> str:
        """Return a row, in which each measure is given without the list and with it."""
        listed = [" ".join(phrase.words) for phrase in bias.phrases]
        decoder.decode([self.spoken.log_probs[0][:10]], hotwords=bias)
        texts, seconds = {None: [], bias: []}, {None: 0.0, bias: 0.0}
        # Taking turns on each utterance spreads the machine's other load evenly.
        for nth, log_probs in enumerate(self.spoken.log_probs + self.other.log_probs):
            for own in (None, bias) if nth % 2 else (bias, None):
                [lattice], spent = timed(partial(decoder.decode, [log_probs], hotwords=own))
                texts[own].append(lattice.best_path().text)
                seconds[own] += spent
        before, after = (self._measures(own, listed) for own in texts.values())
        changes = [f"{old} → {new}" for old, new in zip(before, after, strict=True)]
        return " | ".join([*changes, f"{seconds[bias] / seconds[None] - 1:+.0%}"])

    def said(self) -> list[tuple[int, str]]:
        texts = enumerate(self.spoken.texts)
        return [(row, name) for row, text in texts for name in self.names if name in text]

    def _measures(self, texts: list[str], listed: list[str]) -> list[str]:
        count = len(self.spoken.texts)
        rates = self.spoken.score(texts[:count], listed).to_json()
        low, high = rates["b_mer_interval"]
        return [
            str(sum(name not in texts[row] for row, name in self.said())),
            f"{rates['b_mer']:.0f} ({low:.0f}-{high:.0f})",
            f"{rates['u_mer']:.1f}",
            f"{rates['mer']:.1f}",
            f"{self.other.score(texts[count:]).mer:.1f}",
        ]


def main(args: argparse.Namespace) -> None:
    model = open_model(args.model)
    noise = None if args.snr is None else (args.data / "noise", args.snr)
    heard = hear_table(model, args.spoken, noise)
    names = [h.phrase for h in read_hotwords(args.list)] if args.list else map(name_in, heard.texts)
    names = list(dict.fromkeys(names))
    other = split(hear_table(model, args.other, noise) if args.other else heard, names, False)
    trial = Trial(names, split(heard, names, True), other.first(args.other_seconds))
    spare = distractors(args.data, trial.spoken.texts)
    print(
        f"{len(names)} names, said {len(trial.said())} times in {trial.spoken.seconds:.0f} s; "
        f"{trial.other.seconds:.0f} s without them."
    )

    pairs = (f"{one} {two}" for one, two in itertools.pairwise(spare))
    everything = list(dict.fromkeys(itertools.chain(names, spare, pairs)))[:MAX_HOTWORDS]
    biases = {}
    for size in sorted(args.distractors, key=lambda size: size != TIMED_FIRST):
        job = partial(compile_hotwords, everything[: len(names) + size], model)
        (biases[size], first), (_, again) = timed(job), timed(job)
        print(
            f"{len(biases[size]):,} hotwords: ready in {first:.2f} s, and again in {again:.3f} s."
        )

    search, graph = model.tuning.search, open_graph(model, args.graph)
    print("\n| Distractors | Names missed | B-MER | U-MER | MER | MER, no names | Search time |")
    print("| --- " * 7 + "|")
    options = dict(setting.split("=") for setting in args.sweep)
    for values in itertools.product(*(own.split(",") for own in options.values())):
        changes = dict(zip(options, map(float, values), strict=True))
        own = HotwordConfig(**search.hotwords.model_dump() | changes)
        config = search.model_copy(update={"hotwords": own})
        decoder = Decoder(graph, model.tokens, config, heard.frame_shift)
        for size in args.distractors:
            print(f"| {size:,} {changes or ''}| {trial.cells(decoder, biases[size])} |", flush=True)

    if TIMED_FIRST in biases:
        found = sum(
            name
            in likeliest_hotwords(
                biases[TIMED_FIRST], trial.spoken.log_probs[row], model.tokens, heard.frame_shift
            )
            for row, name in trial.said()
        )
        print(f"\nWith {TIMED_FIRST:,} distractors, {found} names are among the 15 likeliest.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("spoken", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--graph", type=Path)
    parser.add_argument("--other", type=Path)
    parser.add_argument("--other-seconds", type=float, default=600)
    parser.add_argument("--list", type=Path)
    parser.add_argument("--snr", type=float, metavar="DB")
    parser.add_argument("--distractors", type=int, nargs="+", default=[15, 5000, 50_000])
    parser.add_argument("--sweep", nargs="+", default=[], metavar="SETTING=A,B")
    main(parser.parse_args())

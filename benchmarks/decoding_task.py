"""Make the folder that `graph_build.py` and `search.py` measure on.

    python benchmarks/decoding_task.py TASK --work-dir WORK [--set test]
    python benchmarks/decoding_task.py TASK --data DATA [--times 10]

The first takes a recipe's lexicon, LM, tuned scales and network scores. The second makes a large
lexicon and LM from the public data folder, and synthetic posteriors for held-out sentences. With
`--times`, its LM is that many times larger, from a text that is spliced from the public one.
"""

import argparse
import json
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from csasr.files import read_text
from csasr.graph.lexicon import Lexicon
from csasr.graph.scales import Scales
from csasr.lm.arpa import read_arpa, write_arpa
from csasr.lm.ngram import NgramModel
from csasr.runtime.windows import LogProbs
from csasr.text.tokens import TokenTable

TRAIN = ("all-cs/mixed_unique.train.txt", "all-cs/hindi.train", "banking77/sentences.txt")
HELD_OUT = "all-cs/mixed_unique.valid.txt"


@dataclass
class Task:
    origin: str
    tokens: TokenTable
    lexicon: Lexicon
    lm: NgramModel
    scales: Scales
    frame_shift: float
    texts: list[str]
    log_probs: list[LogProbs]

    def __str__(self) -> str:
        return (
            f"{self.origin}: {len(self.lexicon):,} words, {len(self.tokens)} tokens, "
            f"a {self.lm.order}-gram of {sum(self.lm.counts):,} n-grams"
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.lexicon.write(folder / "lexicon.txt", self.tokens)
        write_arpa(self.lm, folder / "lm.arpa")
        np.savez(folder / "log_probs.npz", *self.log_probs)
        tables = [self.tokens.symbols, self.tokens.langs]
        rest = [self.origin, tables, asdict(self.scales), self.frame_shift, self.texts]
        (folder / "task.json").write_text(json.dumps(rest))

    @classmethod
    def load(cls, folder: Path) -> "Task":
        origin, tables, scales, frame_shift, texts = json.loads(read_text(folder / "task.json"))
        tokens = TokenTable(*map(tuple, tables))
        lexicon, lm = Lexicon.read(folder / "lexicon.txt", tokens), read_arpa(folder / "lm.arpa")
        log_probs = list(np.load(folder / "log_probs.npz").values())
        return cls(origin, tokens, lexicon, lm, Scales(**scales), frame_shift, texts, log_probs)


def from_recipe(root: Path, name: str) -> Task:
    from csasr.data.cuts import read_cuts
    from csasr.model.acoustic import AcousticModel
    from csasr.recipe.decoding import cached_scores
    from csasr.recipe.work_dir import WorkDir

    work = WorkDir(root)
    model, cuts = AcousticModel.load(work.model), read_cuts(work.cuts, name)
    tokens, tuning = model.tokenizer.tokens, work.model.tuning
    scores = cached_scores(work, model, name, cuts)
    return Task(
        origin=f"A trained model's posteriors for `{name}`",
        tokens=tokens,
        lexicon=Lexicon.read(work.lexicon_file, tokens),
        lm=read_arpa(work.lm_file),
        scales=Scales(tuning.lm_scale, tuning.word_bonus),
        frame_shift=model.info.frame_shift,
        texts=[cut.supervisions[0].text for cut in cuts],
        log_probs=[own for b in scores.batches(tuning.prior_scale) for own in b.values()],
    )


def synthetic(data: Path, times: int = 1) -> Task:
    from lm_training import spliced
    from wordfreq import top_n_list

    from csasr.files import read_lines
    from csasr.lm.kneser_ney import train_kneser_ney
    from csasr.lm.prune import prune_to_size
    from csasr.text.config import Inventory
    from csasr.text.normalise import normalise, script_of
    from csasr.text.spoken import TaggedWord
    from csasr.text.tokenizer import Tokenizer

    def read(name: str) -> list[list[str]]:
        return [normalise(line) for line in read_lines(data / "text" / name)]

    def tagged(word: str) -> TaggedWord:
        return TaggedWord(word, "en" if script_of(word) == "Latn" else "hi")

    sentences = [words for name in TRAIN for words in read(name)]
    common = normalise(" ".join(top_n_list("hi", 30_000) + top_n_list("en", 30_000)))
    lm = train_kneser_ney(sentences, 3, common)
    if times > 1:
        size = times * sum(lm.counts)
        generated = spliced([" ".join(words) for words in sentences], 3 * size // 2)
        lm = prune_to_size(train_kneser_ney(chain(sentences, generated), 3, common), size)
    inventories = [
        Inventory(lang="hi", script="Deva", pieces=180),
        Inventory(lang="en", script="Latn", pieces=120),
    ]
    tokenizer = Tokenizer.train(
        (tagged(w) for words in sentences[::10] for w in words), inventories
    )
    lexicon = Lexicon({w: [pieces] for w in lm.words if (pieces := tokenizer.spell(tagged(w)))})

    rng = np.random.default_rng(0)
    sounds = rng.normal(size=(len(tokenizer.tokens), 8))
    said = [words for words in read(HELD_OUT)[::6] if words and all(w in lexicon for w in words)]
    log_probs = [
        _hear([token for word in words for token in lexicon[word][0]], sounds, rng)
        for words in said
    ]
    for own in log_probs:
        own[:, list(tokenizer.tokens.silent[1:])] = -1e4
    texts = [" ".join(words) for words in said]
    scales = Scales(0.4, 2.0)  # The best on the sentences after the first 100.
    return Task(
        "Synthetic posteriors", tokenizer.tokens, lexicon, lm, scales, 0.04, texts, log_probs
    )


def _hear(pieces: list[int], sounds: np.ndarray, rng: np.random.Generator) -> LogProbs:
    """Return unsure posteriors: each token is a point, heard off target and mistaken for others."""
    silence = np.zeros(len(sounds))
    silence[0] = 13
    rows = [silence] * 8
    for token in pieces:
        heard = sounds[token] + rng.normal(0, 0.48, sounds.shape[1])
        row = -((sounds - heard) ** 2).sum(axis=1) / 1.0
        row -= np.logaddexp.reduce(row[1:])
        for blank in [rng.normal(-3, 1.5), *rng.normal(4.5, 2, rng.integers(1, 3))]:
            rows.append(np.concatenate([[blank], row[1:]]))
    logits = np.array(rows + [silence] * 8)
    return (logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)).astype(np.float32)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--work-dir", type=Path)
    source.add_argument("--data", type=Path)
    parser.add_argument("--set", default="test")
    parser.add_argument("--times", type=int, default=1)
    args = parser.parse_args()
    task = synthetic(args.data, args.times) if args.data else from_recipe(args.work_dir, args.set)
    task.save(args.task)
    print(task)

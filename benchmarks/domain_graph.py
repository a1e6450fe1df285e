"""Time `csasr graph` on 10,000 lines of domain text, and measure what romanised text gives.

    python benchmarks/domain_graph.py DATA [--model DIR] [--grow]

DATA is the public data folder. Times are CPU seconds of whole processes. `--grow` times a copy of
the model that is grown to 70,000 words and 700,000 n-grams with generated words and text.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from lm_training import measure, spliced

from csasr.files import read_lines
from csasr.graph.lexicon import Lexicon
from csasr.lm.corpus import read_sentences, read_words
from csasr.lm.files import read_lm, write_lm
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.mix import mix
from csasr.lm.ngram import BOS, SPECIAL_WORDS, UNK, NgramModel
from csasr.lm.prune import prune_to_size
from csasr.lm.respelling import Respeller
from csasr.recipe.demo.grammar import Grammar
from csasr.recognizer.graphs import open_graph
from csasr.recognizer.vocabulary import spell_names
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from csasr.text.normalise import normalise
from csasr.text.scripts import DEVANAGARI, script_of
from csasr.text.tagged_word import TaggedWord
from csasr.text.transliterate import all_to_latin

TEXTS = {
    "romanised": ["hinglish-top/hinglish.txt", "code-mixed-dialog/hindi.utterances.txt"],
    "mixed script": ["all-cs/mixed_unique.train.txt"],
    "English": ["banking77/sentences.txt"],
}
LINES, WORDS, NGRAMS, MEMBERS = 10_000, 70_000, 700_000, 20_000


def write(path: Path, lines: Sequence[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def grown(model: ModelFolder, text: Path, folder: Path) -> ModelFolder:
    """Return a copy with more words, each two of its own joined, and more n-grams."""
    shutil.copytree(model.path, folder)
    copy, lm, rng = ModelFolder(folder), read_lm(model.lm_file), Random(0)
    lexicon = Lexicon.read(model.lexicon_file, model.tokens)
    short = [word for word in lexicon if len(word) < 5 and script_of(word) == DEVANAGARI]
    new = [rng.choice(short) + rng.choice(short) for _ in range(WORDS - len(lexicon))]
    lines = [" ".join(words) for words in read_words([text / TEXTS["mixed script"][0]])]
    more = train_kneser_ney(spliced(lines, NGRAMS), lm.order, new)
    write_lm(prune_to_size(mix([lm, more], [1, 1]), NGRAMS), copy.lm_file)
    lacking = [word for word in more.words[len(SPECIAL_WORDS) :] if word not in lexicon]
    (lexicon | spell_names(lacking, model)).write(copy.lexicon_file, model.tokens)
    return copy


def time_builds(model: ModelFolder, text: Path, folder: Path) -> None:
    lm = read_lm(model.lm_file)
    print(f"{len(lm.words):,} words, {sum(lm.counts):,} n-grams\n")
    print("| Domain text | Seconds | Peak MB | HLG.fst, MB |\n| --- | --- | --- | --- |")
    jobs: dict[str, list[str | Path]] = {}
    for name, sources in TEXTS.items():
        lines = [line for source in sources for line in read_lines(text / source)][:LINES]
        jobs[name] = ["--lm", write(folder / f"{name}.txt", lines)]
    rng = Random(0)
    names = [line.split("\t")[0] for line in read_lines(text / "indian-names/names.tsv")[1:]]
    people = write(folder / "people", [" ".join(rng.sample(names, 2)) for _ in range(MEMBERS)])
    amounts = write(folder / "amounts", [f"₹{5 * n:,}" for n in range(1, MEMBERS + 1)])
    uses = write(folder / "uses", [*lines[2:], "send <amount> to <name>", "I am <name>"])
    classes = ["--class", f"name={people}", "--class", f"amount={amounts}"]
    jobs[f"English, {MEMBERS:,} names, {MEMBERS:,} amounts"] = ["--lm", uses, *classes]
    command = [sys.executable, "-m", "csasr", "graph", "--model", model.path, "--out", folder / "g"]
    for name, options in jobs.items():
        seconds, megabytes = measure([*command, *options])
        size = (folder / "g" / "HLG.fst").stat().st_size / 1e6
        print(f"| {name} | {seconds:.1f} | {megabytes:.0f} | {size:.0f} |", flush=True)


def time_cache(model: ModelFolder) -> None:
    open_graph(model, None)
    started = time.process_time()
    open_graph(model, None)
    print(f"\nThe model's own graph, from the cache: {time.process_time() - started:.2f} s")


def typed(line: str) -> str:
    """Romanise a line's Hindi, and leave its digits."""
    return " ".join(all_to_latin(line.split()))


def compare_perplexities(model: ModelFolder, own: NgramModel, data: Path, folder: Path) -> None:
    """The domain is the demo's grammar. Only words that the model's own LM has are measured."""
    grammar, rng = Grammar(), Random(0)

    def draw(name: str, count: int) -> list[str]:
        patterns = rng.choices(grammar.patterns[name], k=count)
        return [" ".join(w.written for w in grammar.draw(p, name, rng, False)) for p in patterns]

    native = draw("train", 2000)
    latin = {word: typed(word) for word in set(" ".join(native).split())}
    lines = [" ".join(map(latin.get, s.split())).capitalize() + rng.choice(".?!") for s in native]
    romanised = write(folder / "typed.txt", lines)
    clips = [row.split("\t")[3] for row in read_lines(data / "speech/banking/utts.tsv")[1:]]
    tests = [
        list(read_words([write(folder / "test.txt", lines)], model.spelling))
        for lines in (draw("test", 500), clips)
    ]
    print("\n| Mixed into the model's LM | Held-out patterns | Real bank calls' transcripts |")
    print("| --- | --- | --- |")
    for name, sentences in {
        "nothing": None,
        "romanised text, as typed": read_words([romanised]),
        "romanised text, respelt word by word": read_words([romanised], model.spelling),
        "romanised text, respelt in context": read_words([romanised], model.spelling, guide=own),
        "the same text in Devanagari": read_words(
            [write(folder / "d.txt", native)], model.spelling
        ),
    }.items():
        lm = mix([own, train_kneser_ney(sentences, own.order)], [1, 1]) if sentences else own
        cells = []
        for test in tests:
            measured = ~np.isin(own.encode_sentences(test), [UNK, BOS])
            cells.append(np.exp(-lm.score_stream(lm.encode_sentences(test))[measured].mean()))
        print(f"| {name} | {cells[0]:.0f} | {cells[1]:.0f} |")


def compare_respellings(model: ModelFolder, own: NgramModel, text: Path) -> None:
    """Romanise held-out Hindi, and count the words that do not come back as they were."""
    sentences = list(read_sentences([text / "all-cs/mixed_unique.valid.txt"], model.spelling))
    words = [word for sentence in sentences for word, _ in sentence]
    latin = dict(zip(words, all_to_latin(words), strict=True))
    romanised = [[TaggedWord(latin[word], lang) for word, lang in s] for s in sentences]
    is_hindi = np.array([latin[word] != word for word in words])
    is_ki = np.isin(words, ["की", "कि"])
    print("\n| Respelt | Hindi words wrong | की and कि wrong |\n| --- | --- | --- |")
    for name, guide in {"word by word": None, "in context": own}.items():
        back = [word for s in Respeller(model.spelling, guide)(romanised) for word, _ in s]
        wrong = np.array(back) != np.array(words)
        print(f"| {name} | {wrong[is_hindi].mean():.1%} | {wrong[is_ki].mean():.1%} |")


def count_sounds(model: ModelFolder, text: Path) -> None:
    lines = read_lines(text / "dakshina-hi/hi.translit.sampled.dev.tsv")[::4]
    rows = (normalise(line.rpartition("\t")[0]) for line in lines)
    pairs = [words for words in rows if list(map(script_of, words)) == ["Latn", DEVANAGARI]]
    lexicon = spell_names([word for pair in pairs for word in pair], model)
    found = np.mean([bool({*lexicon[latin]} & {*lexicon[native]}) for latin, native in pairs])
    print(f"\nOf {len(pairs)} held-out Latin words, {found:.0%} get their Devanagari's tokens.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--grow", action="store_true")
    args = parser.parse_args()
    model, text = open_model(args.model), args.data / "text"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if args.grow:
            time_builds(grown(model, text, folder / "model"), text, folder)
            return
        time_builds(model, text, folder)
        time_cache(model)
        own = read_lm(model.lm_file)
        compare_perplexities(model, own, args.data, folder)
        compare_respellings(model, own, text)
        count_sounds(model, text)


if __name__ == "__main__":
    main()

"""Time `csasr score` beside jiwer on 100,000 utterances, start-up included.

    python benchmarks/scoring_speed.py DATA

References join halves of two public sentences. Hypotheses get 15% of word errors, and in Hinglish
a third of the words that Dakshina has in the other script are put in it.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from csasr.files import read_lines

ERROR_RATE, OTHER_SCRIPT_RATE = 0.15, 0.33
JIWER = """import sys, jiwer
read = lambda path: [line.partition(" ")[2] for line in open(path, encoding="utf-8")]
print(100 * jiwer.wer(read(sys.argv[1]), read(sys.argv[2])))"""


def write_set(
    folder: Path, sentences: Sequence[str], respelt: Mapping[str, str], count: int
) -> list[str]:
    """Write a reference file and a hypothesis file, and return their paths."""
    rng = random.Random(0)
    pool = [words for words in map(str.split, sentences) if len(words) > 1]
    tokens = [word for words in pool for word in words] + [*respelt]
    refs, hyps = [], []
    for number in range(count):
        first, second = rng.choices(pool, k=2)
        ref, hyp = first[: len(first) // 2] + second[len(second) // 2 :], []
        for word in ref:
            if rng.random() < ERROR_RATE:
                other = rng.choice(tokens)
                hyp += rng.choices([[other], [], [word, other]], [7, 2, 1])[0]
            else:
                hyp.append(respelt.get(word, word) if rng.random() < OTHER_SCRIPT_RATE else word)
        refs.append(f"utt{number} {' '.join(ref)}\n")
        hyps.append(f"utt{number} {' '.join(hyp)}\n")
    for name, lines in (("ref", refs), ("hyp", hyps)):
        (folder / name).write_text("".join(lines), encoding="utf-8")
    return [str(folder / "ref"), str(folder / "hyp")]


def run(*arguments: str) -> tuple[str, str]:
    """Return what Python prints for these arguments, and the wall time and memory that it took."""
    started = time.monotonic()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        usage = os.wait4(child.pid, 0)[2]
    return output, f"{time.monotonic() - started:5.2f} s {usage.ru_maxrss // 1024:5} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the public data folder")
    parser.add_argument("--utterances", type=int, default=100_000)
    args = parser.parse_args()
    text = args.data / "text"
    pairs = [
        line.split("\t") for line in read_lines(text / "dakshina-hi/hi.translit.sampled.train.tsv")
    ]
    pairs.sort(key=lambda pair: int(pair[2]))
    respelt = {one: other for a, b, _ in pairs for one, other in ((a, b), (b, a))}
    english = read_lines(text / "deep-bias/ref.test-clean.biasing_100.tsv")
    sets = {
        "English": ([line.split("\t")[1] for line in english], {}),
        "Mixed-script Hinglish": (read_lines(text / "all-cs/codeswitched.train"), respelt),
        "Romanised Hinglish": (read_lines(text / "hinglish-top/hinglish.txt"), respelt),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (sentences, spellings) in sets.items():
            files = write_set(Path(folder), sentences, spellings, args.utterances)
            output, cost = run("-m", "csasr", "score", "--json", *files)
            scores = json.loads(output)
            print(f"{name}, {scores['mer_words']:,} words")
            print(f"  csasr {cost}  WER {scores['wer']:.2f}, MER {scores['mer']:.2f}", flush=True)
            output, cost = run("-c", JIWER, *files)
            print(f"  jiwer {cost}  WER {float(output):.2f}", flush=True)


if __name__ == "__main__":
    main()

"""Train the same n-gram models with `csasr lm train` and KenLM's `lmplz`, and compare them.

    python benchmarks/lm_training.py DATA --lmplz PATH [--words 10000000] [--order 3]

DATA is the public data folder. Times are CPU seconds of whole processes, start-up and writing
included. KenLM measures every model's perplexity.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from csasr.files import read_lines
from csasr.lm.arpa import read_arpa

TRAIN = (
    "all-cs/mixed_unique.train.txt",
    "all-cs/hindi.train",
    "banking77/sentences.txt",
    "hinglish-top/hinglish.txt",
)
HELD_OUT = "all-cs/mixed_unique.valid.txt"
MEAN_RUN = 3


def spliced(lines: list[str], num_words: int) -> Iterator[list[str]]:
    """Yield a large text of short runs of real words, each from a random place in `lines`."""
    source = np.array([word for line in lines for word in [*line.split(), "\n"]], dtype=object)
    rng = np.random.default_rng(0)
    while num_words > 0:
        size = min(num_words + 100, 100_000)
        run = (rng.random(size) < 1 / MEAN_RUN).cumsum()
        places = np.arange(size) + rng.integers(len(source), size=size + 1)[run]
        for line in " ".join(source[places % len(source)]).split("\n"):
            if words := line.split():
                yield words
                num_words -= len(words)


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Run a command, and return its CPU seconds and its peak memory in MB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def kenlm_perplexity(arpa: Path, lines: list[str]) -> float:
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    model = kenlm.Model(str(arpa), config)
    scores = [score for line in lines for score, _, oov in model.full_scores(line) if not oov]
    return float(10 ** -np.mean(scores))


def compare(text: Path, held_out: list[str], args: argparse.Namespace) -> None:
    """Print a row for each trainer. The last one normalises, so its words are not comparable."""
    order, out = str(args.order), text.with_suffix(".arpa")
    lmplz = [args.lmplz, "-o", order, "-S", "1G", "-T", text.parent, "--discount_fallback"]
    ours = [sys.executable, "-m", "csasr", "lm", "train", text, "--order", order, "--out", out]
    for name, command in {
        "lmplz": [*lmplz, "--text", text, "--arpa", out],
        "csasr --verbatim": [*ours, "--verbatim"],
    }.items():
        seconds, megabytes = measure(command)
        # In a process of its own: a child's peak memory starts from its parent's.
        with Pool(1) as pool:
            perplexity = pool.apply(kenlm_perplexity, (out, held_out))
        print(f"{text.stem:8} {name:17} {seconds:6.1f} s {megabytes:5.0f} MB  ppl {perplexity:.3f}")
    seconds, megabytes = measure([*ours[:-1], text.with_suffix(".spoken.arpa")])
    print(f"{text.stem:8} {'csasr':17} {seconds:6.1f} s {megabytes:5.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--lmplz", default="lmplz")
    parser.add_argument("--words", type=int, default=10_000_000, help="in the spliced text")
    parser.add_argument("--order", type=int, default=3)
    args = parser.parse_args()
    lines = [line for name in TRAIN for line in read_lines(args.data / "text" / name)]
    lines = [" ".join(words) for words in map(str.split, lines) if words]
    held_out = read_lines(args.data / "text" / HELD_OUT)
    with tempfile.TemporaryDirectory() as folder:
        real, large = Path(folder, "real.txt"), Path(folder, "spliced.txt")
        real.write_text("\n".join(lines) + "\n", encoding="utf-8")
        print(f"real: {sum(len(line.split()) for line in lines):,} words; spliced: {args.words:,}")
        compare(real, held_out, args)
        if args.words:
            with large.open("w", encoding="utf-8") as file:
                file.writelines(" ".join(words) + "\n" for words in spliced(lines, args.words))
            compare(large, held_out, args)
        start = time.process_time()
        model = read_arpa(real.with_suffix(".arpa"))
        print(f"reading {sum(model.counts):,} n-grams: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main()

"""How often the scorer matches Dakshina's dev pairs, and pairs that are one letter off.

python benchmarks/cross_script.py DATA
"""

import argparse
import random
import sys
from collections.abc import Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "local"))

from dakshina import EDITS, Pair, misspell, neighbours, read_pairs, virama_slips
from everyday_pairs import english_pairs, hindi_pairs

from csasr.scoring.cross_script import same_words
from csasr.text.normalise import normalise


def report(name: str, pairs: Sequence[Pair]) -> None:
    print(f"{name:<50}{same_words(pairs).mean():>7.2%} of {len(pairs):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the public data folder")
    data = parser.parse_args().data
    dev, train = read_pairs(data, "dev"), read_pairs(data, "train")
    true = list(dev.elements())
    report("True pairs, by count", true)
    seen = {word for _, word in [*train, *hindi_pairs(), *english_pairs()]}
    report("  whose word is in no training pair", [pair for pair in true if pair[1] not in seen])

    rng = random.Random(0)
    misspelt = {
        edit: [(latin, "".join(normalise(misspell(word, edit, rng)))) for latin, word in true * 2]
        for edit in EDITS
    }
    wrong = {edit: [pair for pair in misspelt[edit] if pair not in dev] for edit in EDITS}
    report("One letter or sign off, at random", [pair for edit in EDITS for pair in wrong[edit]])
    for edit in EDITS:
        report(f"  {edit}", wrong[edit])
    slips = [(latin, other) for latin, word in true for other in virama_slips(word)]
    report("A virama left out or put in", [pair for pair in slips if pair not in dev])
    near = neighbours({word for _, word in dev + train})
    real = [(latin, other) for latin, word in true for other in near[word]]
    report("Another word of Dakshina, one character off", real)
    attested = dev + train
    report("  less those that people also spelt so", [p for p in real if p not in attested])


if __name__ == "__main__":
    main()

"""Make the LLM pass's corpus: Kokoro's speech with names in it, their list, and real clips.

`--data` is the folder of public corpora that egs/hinglish_8k/README.md describes.
"""

import random
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

from held_out import HeldOut
from llm_names import Filled, NamePool
from prepare_study import Row, on_the_line, real_sets
from spoken_corpus import corpus_parser
from starter_text import PUBLIC_SOURCES, write_lm_text
from study_text import HELD_OUT_FILES, new_patterns, shuffled
from study_voices import StrangerPrompt

from csasr.data.synthesis.corpus import prompt_id, synthesise, write_table
from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.errors import CsasrError
from csasr.files import read_lines

# For each held-out set: its speakers, and its parts of the new lines with a gap and without one.
HELD_OUT = {
    "dev": (range(11), slice(110), slice(70)),
    "test": (range(11, 50), slice(110, 290), slice(70, 190)),
}
# Lines with a gap and without, which no LM reads. The starter's voices said none of their files.
SET_ASIDE = 900, 700
SNRS_DB = 5, 10, 15, 25
DISTRACTORS = 5000


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--utterances", type=int, required=True, help="to synthesise for training")
    args = parser.parse_args()
    text, audio, spoken = args.data / "text", args.out / "audio", args.download / "speech"
    audio.mkdir(parents=True, exist_ok=True)
    real = HeldOut(args.data / "speech")
    seen, strangers = NamePool(text, held_out=False), NamePool(text, held_out=True)

    never_spoken = by_gap(chain(*(read_lines(args.written / name) for name in HELD_OUT_FILES)))
    aside = [lines[:count] for lines, count in zip(never_spoken, SET_ASIDE, strict=True)]
    left_out = {*aside[0], *aside[1]}
    known = {line for file in args.written.glob("*.txt") for line in read_lines(file)} - left_out
    write_lm_text(text, args.written, real, args.out, left_out)
    filled = [fill(lines, seen, real) for lines in by_gap(known)]
    write_lines(args.out / "llm-text.txt", (one.written for one in chain(*filled)))

    in_turn = chain(*zip(*filled, strict=False))
    train = list(islice(in_turn, args.utterances))
    sets = {"train": speak(train, [KokoroPrompt(one.spoken) for one in train], spoken)}
    public = [read_lines(text / name) for names in PUBLIC_SOURCES.values() for name in names]
    new = new_patterns(chain(*aside), chain(known, *public), least_of_each=1)
    named, plain = (fill(lines, strangers, real) for lines in by_gap(new))
    for name, (speakers, with_gap, without) in HELD_OUT.items():
        own = named[with_gap] + plain[without]
        prompts = [
            StrangerPrompt(one.spoken, stranger=speakers[at % len(speakers)])
            for at, one in enumerate(own)
        ]
        sets[name] = list(on_the_line(speak(own, prompts, spoken), args.data, audio, SNRS_DB))
    listed = [phrase for name in HELD_OUT for row in sets[name] for phrase in row["names"]]
    write_lines(args.out / "hotwords.txt", dict.fromkeys(listed))
    write_lines(args.out / "distractors.txt", distractors([seen, strangers], set(listed), real))
    for name, rows in (sets | real_sets(args.data / "speech", audio)).items():
        write_table(args.out / f"{name}.jsonl", rows)


def by_gap(lines: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the shuffled lines that have a gap for a name, and the others."""
    lines = shuffled(lines)
    return [line for line in lines if "<" in line], [line for line in lines if "<" not in line]


def fill(lines: Iterable[str], names: NamePool, real: HeldOut) -> list[Filled]:
    filled = list(map(names.fill, lines))
    allowed = set(real.removed_from([text for one in filled for text in one[:2]]))
    return [one for one in filled if allowed.issuperset(one[:2])]


def speak(sentences: Sequence[Filled], prompts: Sequence[KokoroPrompt], folder: Path) -> list[Row]:
    """Return a row for each sentence that could be said, with its names as they are written."""
    by_id = dict(zip(map(prompt_id, prompts), sentences, strict=True))
    return [
        {key: row[key] for key in ("id", "audio", "speaker")}
        | {"text": by_id[row["id"]].written, "names": by_id[row["id"]].names}
        for row in synthesise(prompts, folder)
    ]


def distractors(pools: Sequence[NamePool], listed: set[str], real: HeldOut) -> list[str]:
    """Return other names of the same kinds, among which some differ from a spoken one by little."""
    rng = random.Random(0)
    drawn = (
        rng.choice(pools).draw(rng.choice(["<name>", "<place>"]), rng).written
        for _ in range(4 * DISTRACTORS)
    )
    others = [name for name in dict.fromkeys(drawn) if name not in listed]
    return real.removed_from(others)[:DISTRACTORS]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except CsasrError as error:
        sys.exit(str(error))

"""The text and vocabulary of the starter model's LM."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import islice
from pathlib import Path

import regex
from held_out import HeldOut
from starter_names import Names
from wordfreq import get_frequency_dict

from csasr.files import read_lines
from csasr.text.normalise import normalise

# Each is a part of the LM's mixture. The model-written text joins `calls`: alone, its English would
# get a small weight even in the middle of an English sentence.
PUBLIC_SOURCES = {
    "calls": ["banking77/sentences.txt"],
    "hindi": ["common-voice-sentences/hi.txt"],
    "mixed": [
        "all-cs/mixed_unique.train.txt",
        "all-cs/hindi.train",
        "hinglish-top/hinglish.txt",
        "code-mixed-dialog/hindi.utterances.txt",
    ],
}
DAKSHINA = "dakshina-hi/hi.translit.sampled.train.tsv"
# wordfreq's Hindi words have their own frequencies. Other words are scaled to them.
ENGLISH_WORDS, ENGLISH_SHARE, RARE_FREQUENCY = 20_000, 0.3, 2e-7
# A spelling is a slip if one that sounds nearly the same is this many times as frequent.
SLIP_RATIO = 12
_DEVANAGARI = regex.compile(r"[\p{Deva}&&\p{L}][\p{Deva}--\d]*", regex.V1)
_SAME_SOUND = [("[नमण]्(?=[क-घच-झट-ढत-धप-भसश])", "ं"), ("(?<=..)्", ""), ("ये", "ए")]
_NEAR_SOUND = str.maketrans("ीूईऊशष", "िुइउसस")


def write_lm_text(
    text: Path, written: Path, held_out: HeldOut, out: Path, left_out: Container[str] = ()
) -> None:
    """Write a text for each part of the LM's mixture, and a weighted vocabulary beyond them.

    The model-written lines in `left_out` go into none.
    """
    names = Names(text)
    parts = {
        name: [line for source in sources for line in read_lines(text / source)]
        for name, sources in PUBLIC_SOURCES.items()
    }
    for file in sorted(written.glob("*.txt")):
        lines = (line for line in read_lines(file) if line not in left_out)
        parts["calls"] += [names.fill(line, 0, file.stem == "english") for line in lines]

    hindi = _hindi_frequencies()
    rare = [row.split("\t")[1] for row in read_lines(text / DAKSHINA)]
    rare += [name for _, name in names.people + names.places]
    weights = dict.fromkeys(_devanagari_words(rare), RARE_FREQUENCY) | hindi
    running = _devanagari_words(line for lines in parts.values() for line in lines)
    trusted = set(_devanagari_words(parts["calls"]))
    usual = usual_spellings(dict.fromkeys(running, RARE_FREQUENCY) | weights, trusted)
    usual["ॐ"] = "ओम"

    def respelt(word: regex.Match[str]) -> str:
        return usual.get("".join(normalise(word[0])), word[0])

    parts = {name: list(dict.fromkeys(own)) for name, own in parts.items()}
    # Many turns of a call are a word or two. Without these, the LM would prefer silence to them.
    for answer, count in (row.split("\t") for row in read_lines(written / "answers.tsv")):
        parts["calls"] += [answer] * int(count)
    for name, own in parts.items():
        kept = held_out.removed_from([_DEVANAGARI.sub(respelt, one) for one in own])
        (out / f"lm-{name}.txt").write_text("".join(f"{line}\n" for line in kept), "utf-8")

    english = islice(get_frequency_dict("en").items(), ENGLISH_WORDS)
    weights |= {w: ENGLISH_SHARE * f for w, f in english if regex.fullmatch("[a-z][a-z']*", w)}
    words = held_out.removed_from([word for word in weights if word not in usual])
    rows = "".join(f"{word}\t{weights[word]:.3g}\n" for word in words)
    (out / "vocabulary.txt").write_text(rows, encoding="utf-8")


def usual_spellings(frequencies: Mapping[str, float], trusted: set[str]) -> dict[str, str]:
    """Map variants such as बिलकुल, and slips such as मुर्ख, to the usual word. `trusted` stay."""
    groups = defaultdict(list)
    for word in sorted(frequencies, key=lambda word: -frequencies[word]):
        groups[_sound(word).translate(_NEAR_SOUND).removesuffix("ं")].append(word)
    return {
        word: best
        for best, *others in groups.values()
        for word in others
        if word not in trusted
        and len(word) > 4
        and word != f"{best}ं"  # A plural or a polite form.
        and (_sound(word) == _sound(best) or frequencies[best] > SLIP_RATIO * frequencies[word])
    }


def _sound(word: str) -> str:
    for pattern, replacement in _SAME_SOUND:
        word = regex.sub(pattern, replacement, word)
    return word


def _hindi_frequencies() -> dict[str, float]:
    frequencies: dict[str, float] = defaultdict(float)
    for spelling, frequency in get_frequency_dict("hi").items():
        for word in _devanagari_words([spelling]):
            frequencies[word] += frequency
    return frequencies


def _devanagari_words(lines: Iterable[str]) -> list[str]:
    return [word for line in lines for word in normalise(line) if _DEVANAGARI.fullmatch(word)]

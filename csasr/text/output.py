"""A transcript as its reader wants it: in one script or two, with numbers as words or digits."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, get_args

from csasr.errors import CsasrError
from csasr.results import Transcript, Word
from csasr.text.digits import write_digits
from csasr.text.loanwords import english_in_devanagari
from csasr.text.transliterate import to_devanagari, to_latin

OutputScript = Literal["mixed", "latin", "devanagari"]
SCRIPTS: tuple[OutputScript, ...] = get_args(OutputScript)

_ORDINAL_ENDINGS = {"वां": "va", "वीं": "vi", "वें": "ve"}


def check_script(script: str) -> None:
    if script not in SCRIPTS:
        raise CsasrError(f"Unknown script '{script}'. The scripts are: {', '.join(SCRIPTS)}.")


def write_as(
    transcript: Transcript,
    script: OutputScript = "mixed",
    digits: bool = False,
    hotwords: Iterable[Sequence[str]] = (),
) -> Transcript:
    """Return the transcript in a script. Words keep their times, languages and confidence.

    Args:
        script: "mixed" leaves each word as the graph spells it.
        hotwords: The words of each phrase that must stay as it is.
    """
    check_script(script)
    keep = _words_of(hotwords, transcript) if digits or script != "mixed" else set()
    if digits:
        transcript = write_digits(transcript, keep)
    if script == "mixed":
        return transcript
    spell = _in_latin if script == "latin" else _in_devanagari
    words = (word if word in keep else replace(word, word=spell(word)) for word in transcript.words)
    return Transcript(tuple(words))


def _words_of(phrases: Iterable[Sequence[str]], transcript: Transcript) -> set[Word]:
    listed, texts = set(map(tuple, phrases)), tuple(word.word for word in transcript.words)
    return {
        word
        for size in set(map(len, listed))
        for at in range(len(texts) - size + 1)
        if texts[at : at + size] in listed
        for word in transcript.words[at : at + size]
    }


def _in_latin(word: Word) -> str:
    ending = word.word.lstrip("0123456789")
    if ending != word.word:
        return word.word.removesuffix(ending) + _ORDINAL_ENDINGS.get(ending, ending)
    return to_latin(word.word)


def _in_devanagari(word: Word) -> str:
    return english_in_devanagari(word.word) if word.lang == "en" else to_devanagari(word.word)

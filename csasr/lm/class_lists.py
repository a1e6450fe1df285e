"""The files that list a class's members."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from csasr.errors import CsasrError
from csasr.lm.classes import CLASS_TAG, Classes, Phrase, WordClass, class_tags
from csasr.lm.corpus import read_weighted_lines
from csasr.lm.ngram import NgramModel
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.text.scripts import LATIN, NUMERIC, script_of
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import readings_of
from csasr.text.transliterate import is_common_word

MAX_MEMBERS, MAX_WORDS = 500_000, 40
_READINGS = 6


def class_tag(name: str) -> str:
    """Return `<name>` for a class's name, which may have its brackets already."""
    tag = f"<{name.strip().removeprefix('<').removesuffix('>').lower()}>"
    if not class_tags([tag]):
        cause = "it is a transcriber's tag" if CLASS_TAG.fullmatch(tag) else "it is not one word"
        raise CsasrError(f"'{name}' cannot name a class: {cause}. Use a word such as 'name'.")
    return tag


def read_classes(
    lists: Iterable[tuple[str, Path]],
    spelling: SpellingTable | None = None,
    languages: Sequence[str] = ("hi", "en"),
) -> Classes:
    """Read a list for each (name, file). A class that is named twice has the members of both.

    A line is a member, then perhaps a tab and a weight. A number is offered in its commonest
    readings in these languages, which share its weight. Names keep the script that they are in.
    """
    classes: dict[str, dict[Phrase, float]] = defaultdict(lambda: defaultdict(float))
    for name, path in lists:
        weights = classes[class_tag(name)]
        lines = list(read_weighted_lines(path, numbers_end_lines=True))
        if not 0 < len(lines) <= MAX_MEMBERS:
            raise CsasrError(
                f"{path}: a class needs 1 to {MAX_MEMBERS:,} members, but it lists {len(lines):,}. "
                "Put one on each line."
            )
        for number, text, weight in lines:
            words = normalise(text)
            fit = 0 < len(words) <= MAX_WORDS and UNINTELLIGIBLE not in words
            phrases = _phrases(words, spelling or SpellingTable(), languages) if fit else []
            if not phrases or max(map(len, phrases)) > MAX_WORDS:
                raise CsasrError(
                    f"{path}:{number}: '{text[:60]}' is not a phrase of 1 to {MAX_WORDS} words. "
                    "Put one member on each line, or remove this one."
                )
            for phrase in phrases:
                weights[phrase] += weight / len(phrases)
    return {tag: WordClass(dict(weights)) for tag, weights in classes.items()}


def check_classes(lm: NgramModel, path: Path, classes: Classes) -> None:
    """Refuse a list that the model from `path` does not use, and a class of it without a list."""
    for tag in classes:
        if tag not in lm.ids:
            raise CsasrError(
                f"{path} never uses {tag}, so its list would do nothing. Write {tag} where a "
                "member is said, or give no list for it."
            )
    if unlisted := [tag for tag in class_tags(lm.words) if tag not in classes]:
        raise CsasrError(
            f"{path} has the class {unlisted[0]}, but there is no list for it. "
            f"Give one with --class {unlisted[0][1:-1]}=FILE."
        )


def _phrases(words: list[str], spelling: SpellingTable, languages: Sequence[str]) -> list[Phrase]:
    """Return the ways to say a member. Its Latin words are respelt only if all are common."""
    scripts = list(map(script_of, words))
    latin = [word for word, script in zip(words, scripts, strict=True) if script == LATIN]
    is_name = not (latin and all(map(is_common_word, latin)))
    if is_name and NUMERIC not in scripts:
        return [tuple(words)]
    phrases = []
    for reading in readings_of(words, _READINGS if NUMERIC in scripts else 1, languages):
        if is_name:
            reading = [word._replace(lang="en") if word.word in latin else word for word in reading]
        phrases.append(tuple(word for word, _ in spelling.apply(reading)))
    return list(dict.fromkeys(phrases))

"""One script and one spelling for each Hindi word of a corpus.

Script is inaudible: `kya` beside `क्या` would split posteriors, LM counts and confidence.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, cast

from csasr.errors import CsasrError
from csasr.files import read_lines, replacing
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.text.scripts import DEVANAGARI, LATIN, script_of
from csasr.text.tagged_word import TaggedWord
from csasr.text.transliterate import (
    Vocabulary,
    all_to_latin,
    devanagari_options,
    is_common_word,
    to_devanagari,
    to_latin,
)

Script = Literal["devanagari", "latin", "as-written"]

_HEADER = "# Hindi spellings, format 1, script {}. A row is a word, a tab and its spelling."
_HEADER_PATTERN = re.compile(r"# Hindi spellings, format (\d+), script ([\w-]+)", re.IGNORECASE)
# The nats that a spelling gains for being in the corpus, and for each e-fold of its count there.
_IN_CORPUS, _PER_LOG_COUNT = 4.0, 0.5
_ALWAYS = "always"
_GLIDE = re.compile("(?<=[^्])य([ेी])")


@dataclass(frozen=True)
class SpellingTable:
    """How to spell Hindi words. Words of other languages are left alone.

    Attributes:
        script: What Hindi words without a row are transliterated to.
        rows: Each word's spelling. In a Devanagari table, a Latin spelling makes the word English.
        always: The words whose rows also apply where they are tagged English, if the sentence has
            romanised Hindi: names and loans that the corpus otherwise writes in Devanagari.
    """

    script: Script = "as-written"
    rows: Mapping[str, str] = field(default_factory=dict)
    always: frozenset[str] = frozenset()

    @classmethod
    def learn(
        cls,
        sentences: Iterable[Sequence[TaggedWord]],
        script: Script | Literal["majority"] = "majority",
    ) -> "SpellingTable":
        """Return the table that gives each word the corpus's own commonest spelling in `script`."""
        if script == "as-written":
            return cls()
        counts, among_romanised, elsewhere = _count(sentences)
        native = {word: n for word, n in counts.items() if script_of(word) == DEVANAGARI}
        if script == "majority":
            if not counts:  # A corpus of other languages.
                return cls()
            script = "devanagari" if 2 * sum(native.values()) >= counts.total() else "latin"
        own = Vocabulary({w: _IN_CORPUS + _PER_LOG_COUNT * math.log(n) for w, n in native.items()})
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        options = zip(ranked, devanagari_options(ranked, own), strict=True)
        devanagari = {word: next(iter(spellings)) for word, spellings in options}
        wanted = DEVANAGARI if script == "devanagari" else LATIN
        spelt = (
            devanagari
            if wanted == DEVANAGARI
            else dict(zip(ranked, all_to_latin(ranked), strict=True))
        )
        usual: dict[str, str] = {}
        for word in sorted(ranked, key=lambda word: script_of(word) != wanted):
            usual.setdefault(_without_glides(devanagari[word]), spelt[word])
        rows = {word: usual[_without_glides(devanagari[word])] for word in ranked}
        if script == "latin":
            return cls(script, rows)
        # Where Hindi is in Devanagari, the script shows which words the writers take for English.
        for word in ranked:
            if elsewhere[word] > counts[word] and devanagari[word] not in native:
                rows[word] = word
        always = [
            word
            for word in sorted(among_romanised if native else ())
            if not elsewhere[word] and not is_common_word(word) and to_devanagari(word) in native
        ]
        rows |= {word: rows[to_devanagari(word)] for word in always}
        return cls(script, rows, frozenset(always))

    def apply(self, words: Sequence[TaggedWord]) -> list[TaggedWord]:
        """Return the sentence with its Hindi words respelt, one for one."""
        return [
            self._respell(word.word) if respelt else word
            for word, respelt in zip(words, self.applies_to(words), strict=True)
        ]

    def applies_to(self, words: Sequence[TaggedWord]) -> list[bool]:
        """Tell which words of a sentence the table spells."""
        flags = [lang == "hi" and word != UNINTELLIGIBLE for word, lang in words]
        if not self.always.isdisjoint(word for word, _ in words) and has_romanised_hindi(words):
            return [
                flag or word in self.always for flag, (word, _) in zip(flags, words, strict=True)
            ]
        return flags

    def options(self, words: Iterable[str]) -> dict[str, dict[TaggedWord, float]]:
        """Return each word's spelling and any others that it may mean, with the nats they lose.

        A word with a row has no others, unless the row gives one of a common word's meanings.
        """
        words = list(words)
        if self.script != "devanagari":
            return {word: {self._respell(word): 0.0} for word in words}
        open_words = [word for word in words if word not in self.rows or is_common_word(word)]
        found = dict(zip(open_words, devanagari_options(open_words, self._own), strict=True))
        options = {}
        for word in words:
            own: dict[TaggedWord, float] = {}
            for devanagari, behind in found.get(word, {}).items():
                own.setdefault(TaggedWord(self._usual(devanagari) or devanagari, "hi"), behind)
            if word in self.rows:
                row = self._respell(word)
                own = {row: own[row]} | own if row in own else {row: 0.0}
            options[word] = own
        return options

    def updated(self, other: "SpellingTable") -> "SpellingTable":
        """Return this table with the rows of `other`, which win.

        Words that this table spells as one of those rows' words follow it to its new spelling.
        """
        followed = {word: other.rows.get(old, old) for word, old in self.rows.items()}
        return SpellingTable(self.script, {**followed, **other.rows}, self.always | other.always)

    def write(self, path: Path) -> None:
        """Write a TSV file for people to edit."""
        rows = ([*row, _ALWAYS] if row[0] in self.always else row for row in self.rows.items())
        lines = [_HEADER.format(self.script), *map("\t".join, rows)]
        with replacing(path) as partial:
            partial.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "SpellingTable":
        """Read a table. One without the first line that `write` gives it is "as-written"."""
        script = "as-written"
        rows: dict[str, str] = {}
        always = set()
        for number, line in enumerate(read_lines(path), start=1):
            if header := _HEADER_PATTERN.search(line):
                script = header[2].lower()
                if header[1] != "1" or script not in ("devanagari", "latin", "as-written"):
                    remedy = "Use format 1, and devanagari, latin or as-written."
                    raise CsasrError(f"{path}:{number}: unknown format or script. {remedy}")
            elif not line.lstrip('" \t').startswith("#") and (words := normalise(line)):
                if words[2:] == [_ALWAYS]:
                    always.add(words[0])
                elif len(words) != 2:
                    cause = f"'{line.strip()}' is not a word, a tab and its spelling as one word"
                    raise CsasrError(f"{path}:{number}: {cause}. Mend or remove the row.")
                if rows.setdefault(words[0], words[1]) != words[1]:
                    cause = f"'{words[0]}' is already spelt '{rows[words[0]]}'"
                    raise CsasrError(f"{path}:{number}: {cause}. Keep one of its rows.")
        return cls(cast(Script, script), rows, frozenset(always))

    @cached_property
    def _own(self) -> Vocabulary:
        return Vocabulary({word: _IN_CORPUS for word in self.rows if script_of(word) == DEVANAGARI})

    @cached_property
    def _by_sound(self) -> dict[str, str]:
        return {_without_glides(word): spelling for word, spelling in self.rows.items()}

    def _usual(self, devanagari: str) -> str | None:
        return self._by_sound.get(_without_glides(devanagari))

    def _respell(self, word: str) -> TaggedWord:
        spelling = self.rows.get(word)
        if spelling:
            is_english = self.script == "devanagari" and script_of(spelling) == LATIN
            return TaggedWord(spelling, "en" if is_english else "hi")
        if self.script == "as-written":
            return TaggedWord(word, "hi")
        devanagari = to_devanagari(word, self._own)
        spelling = self._usual(devanagari)
        return TaggedWord(
            spelling or (to_latin(word) if self.script == "latin" else devanagari), "hi"
        )


def _count(sentences: Iterable[Sequence[TaggedWord]]) -> tuple[Counter[str], ...]:
    """Count Hindi words, English words among romanised Hindi, and English words elsewhere."""
    hindi: Counter[str] = Counter()
    among_romanised: Counter[str] = Counter()
    elsewhere: Counter[str] = Counter()
    for words in sentences:
        hindi.update(word.word for word in words if _is_hindi(word))
        english = among_romanised if has_romanised_hindi(words) else elsewhere
        english.update(word for word, lang in words if lang == "en" and word != UNINTELLIGIBLE)
    return hindi, among_romanised, elsewhere


def has_romanised_hindi(words: Sequence[TaggedWord]) -> bool:
    return any(_is_hindi(word) and script_of(word.word) == LATIN for word in words)


def _is_hindi(word: TaggedWord) -> bool:
    return word.lang == "hi" and word.word != UNINTELLIGIBLE


def _without_glides(word: str) -> str:
    """Spell गयी as गई and लिये as लिए: both are right, and they sound the same."""
    return _GLIDE.sub(lambda glide: "ए" if glide[1] == "े" else "ई", word) if "य" in word else word

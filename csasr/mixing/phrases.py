"""A bilingual list of phrases, for text that has no translation."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from csasr.errors import CsasrError
from csasr.mixing.equivalence import MAX_PHRASE, Swap, Words
from csasr.mixing.tables import Row
from csasr.text.normalise import normalise


class PhraseList:
    """With no translated sentence to compare, classes of phrases tell where word orders differ.

    A phrase without a class is a loan: it takes the matrix language's order, and stands anywhere.

    Args:
        languages: The matrix language, then the others.
        reversed_classes: For a language, the pairs of classes, in the matrix language's order, that
            it says the other way round.
    """

    def __init__(
        self,
        rows: Sequence[Row],
        languages: Sequence[str],
        reversed_classes: Mapping[str, Collection[tuple[str, str]]],
    ) -> None:
        matrix, *embedded = languages
        self._translations: dict[Words, list[tuple[Words, str]]] = defaultdict(list)
        self._classes: dict[Words, set[str]] = defaultdict(set)
        for place, cells in rows:
            phrase = tuple(normalise(cells.get(matrix, "")))
            if not 0 < len(phrase) <= MAX_PHRASE:
                raise CsasrError(f"{place}: write 1 to {MAX_PHRASE} words under '{matrix}'.")
            said = ((tuple(normalise(cells.get(lang, ""))), lang) for lang in embedded)
            self._translations[phrase] += [(words, lang) for words, lang in said if words]
            self._classes[phrase].update(cells.get("class", "").lower().split())
        self._reversed = {
            (lang, first.lower(), second.lower())
            for lang, pairs in reversed_classes.items()
            for first, second in pairs
        }
        known = set[str]().union(*self._classes.values())
        for lang, *pair in sorted(self._reversed):
            if lang not in embedded or not known.issuperset(pair):
                raise CsasrError(
                    f"'{lang}' cannot reverse '{' '.join(pair)}'. The embedded languages are "
                    f"{embedded}, and the phrase list's column 'class' has {sorted(known)}."
                )

    def swaps(self, words: Words) -> Iterator[Swap]:
        spans = [
            (start, end)
            for start in range(len(words))
            for end in range(start + 1, min(start + MAX_PHRASE, len(words)) + 1)
            if words[start:end] in self._translations
        ]
        for start, end in spans:
            own = words[start:end]
            meetings = [(words[a:b], own) for a, b in spans if b == start]
            meetings += [(own, words[a:b]) for a, b in spans if a == end]
            for translation, lang in self._translations[own]:
                if not any(self._is_reversed(lang, *meeting) for meeting in meetings):
                    yield Swap(start, end, translation, lang, listed=True)

    def _is_reversed(self, lang: str, first: Words, second: Words) -> bool:
        before, after = self._classes[first], self._classes[second]
        return any((lang, a, b) in self._reversed for a in before for b in after)

"""From words to the LM's tokens and back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from csasr.text.hotwords import spoken_parts
from csasr.text.transliterate import all_to_latin

_REMEMBERED = 1 << 18


class Vocabulary:
    """A word has the same tokens wherever it stands, so that hypotheses can share them.

    Case and punctuation are dropped, so no word can pass for a mark of the prompt.

    Attributes:
        new_words: Those with a token of their own, numbered from `size`.
        size: How many tokens the pretrained LM has.
    """

    def __init__(self, tokenizer: Any, size: int, new_words: Sequence[str], romanise: bool) -> None:
        self.size, self.new_words = size, new_words
        self._tokenizer, self._romanise = tokenizer, romanise
        self._new = {word: size + number for number, word in enumerate(new_words)}
        self._known: dict[str, list[int]] = {}
        self.list_mark, self.speech_mark, self.text_mark, self.comma, [*_, self.end] = self._ids(
            ["Hotwords:", "\nSpeech:", "\nText:", ",", "\n"]
        )

    def encode(self, words: Sequence[str]) -> list[list[int]]:
        """Return each word's tokens. A phrase may stand for a word."""
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        parts = {word: _parts(word) for word in words if word not in self._known}
        old = list({part for own in parts.values() for part in own} - self._new.keys())
        tokens = dict(zip(old, self.spell(old), strict=True))
        for word, own in parts.items():
            each = (tokens.get(part) or [self._new[part]] for part in own)
            self._known[word] = [token for part in each for token in part]
        return [self._known[word] for word in words]

    def spell(self, words: Sequence[str]) -> list[list[int]]:
        """Return normalised words in the pretrained LM's own tokens."""
        return self._ids([f" {word}" for word in self._written(words)])

    def decode(self, tokens: Sequence[int], known: Iterable[str]) -> list[tuple[str, int]]:
        """Return the words, each with its number of tokens.

        One that the LM reads as it does a word of `known` is written as the last such.
        """
        groups: list[list[int]] = []
        for token in tokens:
            if not groups or max(token, groups[-1][-1]) >= self.size or self._opens_word(token):
                groups.append([])
            groups[-1].append(token)
        known = list(known)
        spellings = dict(zip(map(tuple, self.encode(known)), known, strict=True))
        return [(self._word(tuple(group), spellings), len(group)) for group in groups]

    def _word(self, tokens: tuple[int, ...], spellings: Mapping[tuple[int, ...], str]) -> str:
        if tokens in spellings:
            return spellings[tokens]
        if tokens[0] >= self.size:
            return self.new_words[tokens[0] - self.size]
        return "".join(_parts(self._tokenizer.decode(tokens, skip_special_tokens=True)))

    def _opens_word(self, token: int) -> bool:
        # Alone, a token of SentencePiece would lose its space.
        return self._tokenizer.decode([*self.comma, token])[1:2].isspace()

    def _written(self, words: Sequence[str]) -> Sequence[str]:
        return all_to_latin(words) if self._romanise else words

    def _ids(self, texts: list[str]) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=False).input_ids if texts else []


def _parts(phrase: str) -> list[str]:
    return [part for token in phrase.split() for part in spoken_parts(token)]

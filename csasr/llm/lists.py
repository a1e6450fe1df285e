"""The hotword lists of training: a batch's rare words, among distractors."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from csasr.hotwords.sounds import letter_sounds
from csasr.llm.config import LlmTrainConfig
from csasr.text.hotwords import MAX_LETTERS
from csasr.text.transliterate import all_to_latin

_SHORTEST = 4
_MOST_OF_ONE_TEXT = 2
# A phrase often has a common word too: a name, then "road".
_WITH_NEXT_WORD = 0.1


def rare_words(counts: Counter[str], share: float) -> set[str]:
    """Return the rarest words, which together make up about this share of the running text."""
    ordered = np.sort(list(counts.values()))
    most = ordered[ordered.cumsum() <= share * counts.total()].max(initial=ordered[0])
    return {word for word, count in counts.items() if count <= most}


class ListMaker:
    def __init__(self, counts: Counter[str], config: LlmTrainConfig) -> None:
        self._config, words = config, sorted(counts)
        self._sounds = dict(zip(words, map(letter_sounds, all_to_latin(words)), strict=True))
        rare = rare_words(counts, config.rare_share)
        self._pool = [w for w in words if w in rare and len(w) >= _SHORTEST] or sorted(rare)
        self._rare = set(self._pool)
        self._alike = defaultdict(list)
        for word in self._pool:
            for key in _less_one(self._sounds[word]):
                self._alike[key].append(word)

    def draw(self, texts: Sequence[Sequence[str]], rng: np.random.Generator) -> list[str]:
        """Return one list for all the texts. For each, the others' hotwords are distractors too."""
        config = self._config
        if rng.random() < config.no_list_prob:
            return []
        spoken = [self._spoken(words, rng) for words in texts]
        listed, said = dict.fromkeys(chain(*spoken)), set(chain(*texts))
        rare_first = sorted(rng.permutation(sorted(said)).tolist(), key=self._rare.__contains__)
        near = filter(None, (sorted(self.near_homophones(word)) for word in reversed(rare_first)))
        hard = islice(near, round(config.near_homophones * config.distractors))
        size = max(len(listed), config.distractors + max(map(len, spoken)))
        others = rng.choice(len(self._pool), min(2 * size, len(self._pool)), replace=False)
        said_sounds = {self._sounds[word] for word in said}
        wrong = chain(
            (own[rng.integers(len(own))] for own in hard), map(self._pool.__getitem__, others)
        )
        # A spoken word in another script is no distractor.
        listed |= dict.fromkeys(word for word in wrong if self._sounds[word] not in said_sounds)
        return [phrase for phrase in listed if len(phrase) <= MAX_LETTERS][:size]

    def near_homophones(self, word: str) -> set[str]:
        """Return the rare words that differ from it by about one sound."""
        own = self._sounds[word]
        near = chain.from_iterable(self._alike.get(key, ()) for key in _less_one(own))
        return {other for other in near if self._sounds[other] != own}

    def _spoken(self, words: Sequence[str], rng: np.random.Generator) -> list[str]:
        if rng.random() < self._config.unspoken_prob:
            return []
        places = rng.permutation([at for at, word in enumerate(words) if word in self._rare])
        return [
            " ".join(words[at : at + 1 + (rng.random() < _WITH_NEXT_WORD)])
            for at in places[: rng.integers(_MOST_OF_ONE_TEXT) + 1]
        ]


def listed_words(words: Sequence[str], hotwords: Sequence[str]) -> list[bool]:
    """Tell for each word whether it is within a phrase of the list."""
    marks = [False] * len(words)
    for phrase in map(str.split, hotwords):
        for at in range(len(words)):
            if list(words[at : at + len(phrase)]) == phrase:
                marks[at : at + len(phrase)] = [True] * len(phrase)
    return marks


def _less_one(sounds: str) -> list[str]:
    return list(dict.fromkeys(sounds[:at] + sounds[at + 1 :] for at in range(len(sounds) + 1)))

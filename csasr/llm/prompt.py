"""The LM's input as a tree, so that what several texts have before them is computed once.

Hotwords: a, b, c ─┬─ Speech: <embeddings> ─ Text: ─┬─ one hypothesis
                   │                                └─ another
                   ├─ Speech: <another utterance's> ─ Text: ─ ...
                   └─ Text: ─ a text without speech
"""

from collections.abc import Sequence
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from csasr.llm.speech import Speech
from csasr.llm.vocabulary import Vocabulary

_ROOT = -1
# Attention grows with the square of this. Fifteen names have about 60.
_MOST_LIST_TOKENS = 1000


class Prompt:
    """Each node is a token or a speech embedding, and attends only to its ancestors and itself.

    Attributes:
        tokens, parents: Of each node. A speech embedding's token means nothing.
        speech: Each utterance, by the node of its first embedding.
        askers, targets: For each token that is to be scored, the node before it, and itself.
        lengths: How many of those each text has.
    """

    def __init__(self, vocabulary: Vocabulary, hotwords: Sequence[str]) -> None:
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.speech: dict[int, Speech] = {}
        self.askers: list[int] = []
        self.targets: list[int] = []
        self.lengths: list[int] = []
        self._vocabulary = vocabulary
        self._children: dict[tuple[int, int], int] = {}
        spelt = vocabulary.encode(hotwords)
        fitting = np.cumsum([len(own) + 1 for own in spelt]) <= _MOST_LIST_TOKENS
        # In their tokens' order, which tells nothing of which are spoken.
        listed = sorted(set(map(tuple, compress(spelt, fitting))))
        items = ((*tokens, *vocabulary.comma) for tokens in listed)
        self._list_end = self._extend(_ROOT, [*vocabulary.list_mark, *chain(*items)])[-1]

    def open(self, speech: Speech | None) -> int:
        """Add an utterance, or none, after the list. Return the node from which its texts start."""
        node = self._list_end
        if speech and len(speech.spans):
            node = self._extend(node, self._vocabulary.speech_mark)[-1]
            self.speech[len(self.tokens)] = speech
            for _ in speech.spans:
                node = self._add(node, 0)
        return self._extend(node, self._vocabulary.text_mark)[-1]

    def add_text(self, start: int, words: Sequence[str]) -> list[int]:
        """Have a text and its end scored. Return the number of tokens of each word."""
        spelt = self._vocabulary.encode(words)
        tokens = list(chain(*spelt))
        self.askers += [start, *self._extend(start, tokens)]
        self.targets += [*tokens, self._vocabulary.end]
        self.lengths.append(len(tokens) + 1)
        return list(map(len, spelt))

    def visibility(self, size: int) -> NDArray[np.bool_]:
        """Return which nodes each node sees. Those that pad it to `size` see only themselves."""
        sees = np.eye(size, dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent != _ROOT:
                sees[node] |= sees[parent]
        return sees

    def __getstate__(self) -> dict[str, object]:
        """A finished prompt leaves a loader process without the tokenizer."""
        return vars(self) | {"_vocabulary": None}

    def _extend(self, node: int, tokens: Sequence[int]) -> list[int]:
        nodes = []
        for token in tokens:
            if (node, token) not in self._children:
                self._children[node, token] = self._add(node, token)
            nodes.append(node := self._children[node, token])
        return nodes

    def _add(self, parent: int, token: int) -> int:
        self.tokens.append(token)
        self.parents.append(parent)
        return len(self.tokens) - 1

"""What a graph knows of a list's words."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numba
import numpy as np

from csasr.errors import CsasrError
from csasr.graph.graph import GRAPH_FOLDER, Graph
from csasr.graph.openfst import Records
from csasr.hotwords.bias import Bias
from csasr.lattice.lattice import NO_WORD

LANDING = np.dtype([("lm", "f4"), ("state", "i4"), ("backoff", "f4")])
"""A word's unigram score, the graph's state after it, and the score of backing off from there."""

_MOST_SPELLINGS, _MOST_STEPS_AN_ARC = 8, 4
# A word is rare at four in a million, or if the LM has none that is rarer.
_RARE = -12.5


@dataclass(eq=False)
class LabelTrie:
    """Phrases as sequences of the graph's labels. `phrase` is the one that ends here, if any."""

    children: dict[int, "LabelTrie"] = field(default_factory=dict)
    phrase: int | None = None


class Vocabulary:
    """A graph's words. The entry for `NO_WORD` stands for any that the graph lacks."""

    def __init__(self, graph: Graph) -> None:
        self.root = int(graph.backoff_states[0])
        self.labels = {} if graph.of_pieces else {w: n for n, w in enumerate(graph.words) if n}
        self.landings = np.zeros(len(graph.words), LANDING)
        self.landings["lm"], self.landings["state"] = -np.inf, self.root
        if not _walk_unigrams(*graph.fst, self.root, self.landings):
            raise CsasrError(f"The graph has a spelling without an end. {GRAPH_FOLDER.remedy}")
        # An LM gives `<unk>` about what it gives its rarest word.
        scores = self.landings["lm"]
        scores[np.isinf(scores)] = scores[np.isfinite(scores)].min(initial=0)
        self._known: WeakKeyDictionary[Bias, KnownWords] = WeakKeyDictionary()

    def lm_score(self, word: str) -> float:
        return float(self.landings["lm"][self.labels.get(word, NO_WORD)])

    def known(self, bias: Bias) -> "KnownWords":
        if bias not in self._known:
            self._known[bias] = KnownWords(bias, self)
        return self._known[bias]


class KnownWords:
    """The words of a list that a graph has.

    Attributes:
        landings: The `LANDING` of each phrase's last word.
        familiarity: For each phrase, the nats by which the LM finds it likelier than a rare word.
        trie: The phrases that the graph has all the words of.
        listed: For each of the graph's labels, whether it is in `trie`.
    """

    def __init__(self, bias: Bias, vocabulary: Vocabulary) -> None:
        self.trie = LabelTrie()
        self.listed = np.zeros(len(vocabulary.landings), np.bool_)
        self.familiarity = np.zeros(len(bias), np.float32)
        unigrams = vocabulary.landings["lm"]
        rare = max(unigrams[NO_WORD], _RARE)
        known, last_labels = vocabulary.labels, []
        for number, phrase in enumerate(bias.phrases):
            labels = [[known[form] for form in forms if form in known] for forms in phrase.forms]
            last_labels.append(labels[-1][0] if labels[-1] else NO_WORD)
            if all(labels):
                self._add(number, labels)
                score = sum(max(unigrams[label] for label in own) for own in labels)
                self.familiarity[number] = max(score - rare, 0)
        self.landings = vocabulary.landings[np.array(last_labels, np.intp)]

    def _add(self, phrase: int, labels: list[list[int]]) -> None:
        nodes = [self.trie]
        for options in labels:
            self.listed[options] = True
            children = (node.children for node in nodes[:_MOST_SPELLINGS])
            nodes = [own.setdefault(label, LabelTrie()) for own in children for label in options]
        for node in nodes:
            node.phrase = phrase if node.phrase is None else node.phrase


@numba.njit(cache=True, nogil=True)
def _walk_unigrams(states: Records, arcs: Records, root: int, landings: Records) -> bool:
    """Follow every spelling from the state without history, by the states after a blank.

    Return False if that takes far more steps than there are arcs, as only a cycle makes it do.
    """
    steps_left = _MOST_STEPS_AN_ARC * len(arcs)
    in_context = np.full(len(landings), -np.inf, np.float32)
    stack = [(np.int64(root), 0.0)]
    while stack:
        state, score = stack.pop()
        first = states[state]["first_arc"]
        steps_left -= states[state]["num_arcs"]
        if steps_left < 0:
            return False
        for i in range(first + 1, first + states[state]["num_arcs"]):
            word, own = arcs[i]["olabel"], score - arcs[i]["cost"]
            after = arcs[states[arcs[i]["dst"]]["first_arc"]]["dst"]
            if word == NO_WORD:
                stack.append((np.int64(after), own))
            elif after == root:
                landings[word]["lm"] = max(landings[word]["lm"], own)
            elif own > in_context[word] and states[after]["final"] < np.inf:
                in_context[word], landings[word]["state"] = own, after
    for word in range(len(landings)):
        if in_context[word] > -np.inf and landings[word]["lm"] > -np.inf:
            landings[word]["backoff"] = landings[word]["lm"] - in_context[word]
            landings[word]["lm"] = in_context[word]
    return True

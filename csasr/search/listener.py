"""One list of hotwords in one search: its part in the search, and then in the lattice."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from csasr.graph.config import SearchConfig
from csasr.graph.openfst import Records
from csasr.graph.scales import Scales
from csasr.hotwords.bias import Bias
from csasr.hotwords.trie import FEWEST_SHARES
from csasr.hotwords.vocabulary import Vocabulary
from csasr.hotwords.word_arcs import Chain, NewArc, find_phrases, with_chains
from csasr.lattice.lattice import Lattice
from csasr.runtime.windows import LogProbs
from csasr.search.jumps import HEARD, Rules, pass_tokens_and_jump
from csasr.search.spotting import Spotter, Weights, make_spotter
from csasr.search.trellis import Floats, Ints, Links
from csasr.text.tokens import WORD_START, TokenTable

_FEWEST_MATCHES = 64
# Any word must cost something, or it would pay to hear one sound as several hotwords.
_CEILING = -2.0
# A phrase that the graph has adds its share of the list to its LM probability, or less if it is
# rare: in a list this long, it is at most twice as likely as it was.
_DOUBLING_LIST = 100
_NATS_PER_NEGATIVE_WEIGHT = 2.0
# Enough for the user's spelling to win over the graph's.
_TIE_BREAK = 0.01
# A frame with fewer new sounds than this is not counted as a word's first or last.
_AUDIBLE = 0.25


class Listener:
    """Its jumps have the word labels `labels`, which follow the graph's and earlier lists'."""

    def __init__(
        self,
        bias: Bias,
        vocabulary: Vocabulary,
        config: SearchConfig,
        scales: Scales,
        frame_shift: float,
        first_label: int,
        first_frame: int,
    ) -> None:
        self.bias = bias
        self.labels = range(first_label, first_label + 2 * len(bias.readings))
        self._vocabulary, self._known, self._scales = vocabulary, vocabulary.known(bias), scales
        own, lm_scale = config.hotwords, float(scales.lm_scale)
        self._weights = Weights(0.0, lm_scale, own.beam, own.doubt_scale)
        thresholds = own.threshold + own.familiar_scale * self._known.familiarity
        self._rules = Rules(
            self._known.landings, vocabulary.root, first_label, own.bonus, _CEILING,
            thresholds, own.least_share, lm_scale, float(scales.word_bonus),
            config.search_beam, config.lattice_beam, config.max_active, float(frame_shift),
        )  # fmt: skip
        limit = max(_FEWEST_MATCHES, config.max_active // 4)
        self._spotter: Spotter | None = make_spotter(bias, self._weights, limit)
        self._num_matches = 0
        self._heard: list[Records] = [np.empty(0, HEARD)]
        self._first_frame, self._last_frame, self._end_frame = first_frame, first_frame, math.inf

    def pass_tokens(
        self,
        states: Records,
        arcs: Records,
        log_probs: LogProbs,
        frames: NDArray[np.intp],
        active: Ints,
        scores: Floats,
        num_active: int,
        links: Links,
    ) -> tuple[int, int]:
        """Do as `token_passing.pass_tokens` does, with hotwords."""
        assert self._spotter, "It was stopped."
        if not len(frames):
            return num_active, 0
        self._heard.append(np.empty(len(frames), HEARD))
        num_active, num_links, self._num_matches = pass_tokens_and_jump(
            states, arcs, log_probs, frames, log_probs.max(axis=1), self._last_frame, self._rules,
            self._spotter, self._num_matches, active, scores, num_active, links, self._heard[-1],
        )  # fmt: skip
        self._last_frame = int(frames[-1])
        return num_active, num_links

    def stop(self, frame: int) -> None:
        """Listen no more, and free the memory for it."""
        self._spotter, self._end_frame = None, frame

    def has_rivals(self, links: Links) -> bool:
        """Tell whether these links have a listed word that its bonus may yet lift to the top."""
        listed, labels = self._known.listed, links["word"]
        for hit in np.flatnonzero(listed.take(labels, mode="clip") & (labels < len(listed))):
            first, stop = links["frame"].searchsorted(links["frame"][hit] + np.arange(2))
            if links["score"][hit] > links["score"][first:stop].max() - self._rules.lattice_beam:
                return True
        return False

    def spell_out(
        self, label: int, start: int, end: int, tokens: TokenTable
    ) -> list[tuple[str, str, int, int]]:
        """Return the words of a jump over these frames, each with its language, start and end."""
        if len(self._heard) > 1:
            heard = np.concatenate(self._heard)
            self._heard = [heard[heard["sounds"] > _AUDIBLE]]
        ending = (label - self.labels.start) // 2
        words = self.bias.phrases[self.bias.trie.endings[ending]["phrase"]].words
        said = self.bias.readings[ending].split()
        sizes = list(map(len, said if len(said) == len(words) else words))
        places = _place(sizes, start, end, self._heard[0], tokens)
        return [(word, *place) for word, place in zip(words, places, strict=True)]

    def jumps(self, lattice: Lattice, tokens: TokenTable) -> Iterator[tuple[list[int], Chain]]:
        """Yield each arc that is a jump, and the words that replace it."""
        labels = lattice.arcs["word"]
        own = np.flatnonzero((labels >= self.labels.start) & (labels < self.labels.stop))
        mark = WORD_START if lattice.of_pieces else ""
        placed: dict[tuple[int, int, int], list[tuple[int, int, int]]] = {}
        for arc, (src, dst, label, _, start, end), am, doubt in zip(
            *(own.tolist(), lattice.arcs[own].tolist()),
            *(lattice.scores["am"][own].tolist(), lattice.scores["lm"][own].tolist()),
            strict=True,
        ):
            ending, backs_off = divmod(label - self.labels.start, 2)
            number, _, log_prior = self.bias.trie.endings[ending].tolist()
            words = self.bias.phrases[number].words
            if (ending, start, end) not in placed:
                placed[ending, start, end] = [
                    (lattice.langs.index(lang), first, stop)
                    for _, lang, first, stop in self.spell_out(label, start, end, tokens)
                ]
            lms = list(map(self._vocabulary.lm_score, words))
            prior = self._rules.take_off + self._weights.prior * log_prior + doubt
            bonus = (prior - self._scales.lm_scale * sum(lms)) / len(
                words
            ) - self._scales.word_bonus
            lms[-1] += backs_off * float(self._known.landings[number]["backoff"])
            new_arcs = [
                NewArc(mark + word, *place, am / len(words), lm, bonus)
                for word, place, lm in zip(words, placed[ending, start, end], lms, strict=True)
            ]
            yield [arc], Chain(src, dst, new_arcs)

    def known_phrases(self, lattice: Lattice) -> Iterator[tuple[list[int], Chain]]:
        """Yield the listed phrases that the graph itself found, and any arc that each replaces."""
        labels, ends = lattice.arcs["word"], lattice.arcs["end"]
        listed = self._known.listed.take(labels, mode="clip") & (labels < len(lattice.words))
        candidates = np.flatnonzero(listed & (ends > self._first_frame) & (ends <= self._end_frame))
        if not len(candidates):
            return
        weights = lattice.weights(self._scales)
        for number, path in find_phrases(lattice, candidates, self._known, weights):
            words, weight, _, _ = self.bias.phrases[number]
            if weight < 0:
                path = path[-1:]
                words = [lattice.words[labels[path[0]]]]
                bonus = _NATS_PER_NEGATIVE_WEIGHT * weight
            else:
                share = weight / max(len(self.bias), FEWEST_SHARES)
                chance = max(math.exp(lattice.scores["lm"][path].sum()), 1 / _DOUBLING_LIST)
                bonus = self._scales.lm_scale * math.log1p(share / chance) + _TIE_BREAK
            new_arcs = [
                self._respelled(lattice, arc, word, bonus / len(words))
                for arc, word in zip(path, words, strict=True)
            ]
            src, dst = int(lattice.arcs["src"][path[0]]), int(lattice.arcs["dst"][path[-1]])
            yield path if len(path) == 1 else [], Chain(src, dst, new_arcs)

    def _respelled(self, lattice: Lattice, arc: int, word: str, bonus: float) -> NewArc:
        """An LM that rescores won't know the user's spelling, so the bonus keeps what it had."""
        am, lm = float(lattice.scores["am"][arc]), float(lattice.scores["lm"][arc])
        new_lm = lm if word in self._vocabulary.labels else self._vocabulary.lm_score(word)
        bonus += self._scales.lm_scale * (lm - new_lm)
        _, _, _, lang, start, end = lattice.arcs[arc].tolist()
        return NewArc(word, lang, start, end, am, new_lm, bonus)


def with_hotwords(lattice: Lattice, listeners: Sequence[Listener], tokens: TokenTable) -> Lattice:
    """Return the search's lattice with its hotwords spelled out and scored."""
    dropped, chains = [], []
    for listener in listeners:
        for arcs, chain in (*listener.jumps(lattice, tokens), *listener.known_phrases(lattice)):
            dropped += arcs
            chains.append(chain)
    return with_chains(lattice, dropped, chains)


def _place(
    sizes: Sequence[int], start: int, end: int, heard: Records, tokens: TokenTable
) -> Iterator[tuple[str, int, int]]:
    """Share the sounds of these frames among words of these sizes: yield language, start and end.

    As for any word, the language is that of the tokens that were heard.
    """
    rows = heard[slice(*heard["frame"].searchsorted([start, end]))].tolist()
    if len(rows) < len(sizes):
        shares = range(len(sizes))
        rows = [(start + n * (end - start) // len(sizes), 1.0, 0) for n in shares]
    totals = list(accumulate(sounds for _, sounds, _ in rows))
    first = 0
    for nth, size in enumerate(accumulate(sizes), start=1):
        due = totals[-1] * size / sum(sizes)
        stop = sum(total - row[1] / 2 < due for total, row in zip(totals, rows, strict=True))
        stop = min(max(stop, first + 1), len(rows) - len(sizes) + nth)
        langs = [tokens.langs[token] for *_, token in rows[first:stop]]
        yield max(tokens.languages, key=langs.count), rows[first][0], rows[stop - 1][0] + 1
        first = stop

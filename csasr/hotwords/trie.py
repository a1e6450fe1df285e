"""The prefix tree of all the ways to say a list's phrases."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from csasr.graph.openfst import Records
from csasr.hotwords.phrases import Phrase
from csasr.hotwords.sounds import confusions, encode

NODE = np.dtype(
    [
        ("sound", "u4"),
        # Node n's children and endings run from its own first ones up to those of node n + 1.
        ("first_child", "u4"),
        ("first_ending", "u4"),
        # The sum over the sounds that lead here.
        ("evidence", "f4"),
        # That of all the readings that pass through here, or about.
        ("log_prior", "f4"),
        # The log odds that they can be expected to end with, less the cost of getting here.
        ("promise", "f4"),
    ]
)
ENDING = np.dtype([("phrase", "i4"), ("evidence", "f4"), ("log_prior", "f4")])
ROOT = 0
FEWEST_SHARES = 30
"""For a short or common word, a list counts as at least this long."""

_FAINTEST = 1e-6
# Everyday speech is full of near matches for a reading with less evidence: about five sounds.
_SHORT = 10.0
# A true match keeps about this share of the evidence that lies ahead of it, up to a limit.
_KEPT_AHEAD, _MOST_AHEAD = 0.4, 14.0
_SILENT = re.compile(r" |([^ \n])(?= *\1)")


class SoundTrie(NamedTuple):
    """Nodes in order of depth, with a spare one at the end, and the readings that end in them."""

    nodes: Records
    endings: Records


def build_trie(phrases: Sequence[Phrase]) -> tuple[SoundTrie, list[str]]:
    """Return the trie of the phrases that have a positive weight, and the reading of each ending.

    Those phrases share the list's prior in proportion to their weights. That prior is the square
    root of their mean weight, so a list whose weights are all 10 is stronger but not ten times so.
    For a short reading, a short list is filled up with phrases of weight 1.
    """
    sought = [number for number, phrase in enumerate(phrases) if phrase.weight > 0]
    rows = [
        (number, reading, cost)
        for number in sought
        for reading, cost in phrases[number].readings.items()
        if reading.strip()
    ]
    owners = np.array([number for number, _, _ in rows], dtype=np.intp)
    said = _SILENT.sub("", "".join(f"{reading}\n" for _, reading, _ in rows)).split("\n")[:-1]
    lengths = np.fromiter(map(len, said), np.intp)
    sounds, starts = encode("".join(said)), np.cumsum(lengths) - lengths
    whole = np.add.reduceat(confusions().evidence[sounds], starts)

    weights = np.array([max(phrase.weight, _FAINTEST) for phrase in phrases])
    sizes = np.maximum(len(sought), FEWEST_SHARES * np.exp(np.minimum(_SHORT - whole, 0)))
    totals = np.sqrt(sizes * (weights[sought].sum() + sizes - len(sought)))
    priors = weights[owners] * np.exp([-cost for *_, cost in rows]) / totals
    shares = priors / np.bincount(owners)[owners]

    levels, parents = [np.zeros(1, NODE)], []
    at, going = np.zeros(len(rows), np.int64), np.arange(len(rows))
    evidence, count = np.zeros(len(rows), np.float32), 1
    for depth in range(lengths.max(initial=0)):
        going = going[lengths[going] > depth]
        own = sounds[starts[going] + depth]
        keys, child = np.unique(at[going] << 8 | own, return_inverse=True)
        at[going] = count + child
        evidence[going] += confusions().evidence[own]
        level: Records = np.zeros(len(keys), NODE)
        level["sound"], level["evidence"][child] = keys & 0xFF, evidence[going]
        mass = np.bincount(child, shares[going])
        np.maximum.at(mass, child, priors[going])
        level["log_prior"] = np.log(mass)
        ahead = np.exp(_KEPT_AHEAD * np.minimum(whole[going] - evidence[going], _MOST_AHEAD))
        mean_ahead = np.bincount(child, shares[going] * ahead) / np.bincount(child, shares[going])
        level["promise"] = level["evidence"] + level["log_prior"] + np.log(mean_ahead)
        levels.append(level)
        parents.append(keys >> 8)
        count += len(keys)

    nodes = np.concatenate([*levels, np.zeros(1, NODE)])
    order = np.argsort(at, kind="stable")
    numbers = np.arange(len(nodes))
    nodes["first_child"] = 1 + np.searchsorted(np.concatenate([numbers[:0], *parents]), numbers)
    nodes["first_ending"] = np.searchsorted(at[order], numbers)
    endings = np.empty(len(rows), ENDING)
    endings["phrase"], endings["evidence"], endings["log_prior"] = owners, evidence, np.log(priors)
    return SoundTrie(nodes, endings[order]), [rows[row][1] for row in order.tolist()]

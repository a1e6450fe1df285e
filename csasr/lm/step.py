"""One step through an n-gram model, for Numba code."""

import numba

from csasr.lm.ngram import Trie


@numba.njit(cache=True, nogil=True)
def step(trie: Trie, state: int, word: int) -> tuple[float, int]:
    """Return the log-probability of a word id in a state, and the next state.

    A sentence begins in `model.start`, and its last step is `EOS`.
    """
    score = 0.0
    node = 1 + word
    while state:
        low, high = trie.first_child[state], trie.first_child[state + 1]
        while low < high:
            middle = (low + high) >> 1
            if trie.word[middle] < word:
                low = middle + 1
            else:
                high = middle
        if low < trie.first_child[state + 1] and trie.word[low] == word:
            node = low
            break
        score += float(trie.backoff[state])
        state = trie.suffix[state]
    return score + float(trie.log_prob[node]), trie.state[node]

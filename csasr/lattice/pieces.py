"""Words from word pieces, for the searches that have no lexicon."""

from collections.abc import Sequence
from itertools import pairwise

from csasr.results import Transcript, Word
from csasr.text.tokens import TokenTable


def join_pieces(pieces: Sequence[Word]) -> Transcript:
    """Join "words" that are token symbols.

    A word has the language of its first piece and the confidence of its least certain one.
    """
    table = TokenTable(tuple(p.word for p in pieces), tuple(p.lang for p in pieces))
    firsts = [i for i in range(len(pieces)) if i == 0 or table.starts_word(i)]
    words = []
    for first, stop in pairwise([*firsts, len(pieces)]):
        if text := table.spell(range(first, stop)):
            run = pieces[first:stop]
            conf = min(piece.conf for piece in run)
            words.append(Word(text, run[0].lang, run[0].start, run[-1].end, conf))
    return Transcript(tuple(words))

"""Spelling words in the tokens of another toolkit's CTC model."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from csasr.errors import CsasrError
from csasr.text.scripts import NUMERIC, SCRIPT_LANGUAGES, script_of
from csasr.text.tagged_word import TaggedWord
from csasr.text.tagger import UNDETERMINED
from csasr.text.tokens import BLANK, WORD_START, TokenTable

_DELIMITERS = "|", " ", "<space>", "<sp>"


class OutsideTokenizer:
    """A model's tokens as a `TokenTable`: blank first, in lower case, and `▁` between words.

    Attributes:
        columns: For each token, its column in the model's output.
        folded: For each token, the one that gets its probability: blank for `<unk>` and
            punctuation, the first of `a` and `A` if the model has both, and otherwise itself.
        delimiter: In a character model, the token that ends each word.
    """

    def __init__(
        self, symbols: Sequence[str], blank: int, pieces: SentencePieceProcessor | None = None
    ) -> None:
        """Without `pieces`, the model's own segmenter, one is inferred from the symbols' order."""
        self.columns = [blank, *(column for column in range(len(symbols)) if column != blank)]
        written = _with_word_starts([symbols[column] for column in self.columns[1:]])
        ids = {"": BLANK}
        self.folded = [BLANK, *(ids.setdefault(_plain(s), t) for t, s in enumerate(written, 1))]
        names = {token: piece for piece, token in ids.items() if piece}
        self.tokens = _table(names, [symbols[column] for column in self.columns])
        has_starts = any(piece.startswith(WORD_START) and piece != WORD_START for piece in ids)
        self.delimiter = None if has_starts else ids.get(WORD_START)

        self._pieces = pieces or _inferred_pieces(list(names.values()), has_starts)
        own = self._pieces.id_to_piece(list(range(len(self._pieces))))
        self._is_upper = sum(map(str.isupper, own)) > sum(map(str.islower, own))
        if lacking := [piece for piece in own if _plain(piece) not in ids]:
            raise CsasrError(
                f"The SentencePiece model's '{lacking[0]}' is not among the tokens. "
                "Give the two files of one model."
            )
        self._token_of = [ids[_plain(piece)] for piece in own]

    def spell(self, word: TaggedWord) -> tuple[int, ...] | None:
        """Return a normalised word's tokens, or None if the model lacks one of its letters."""
        pieces = self._pieces.encode(word.word.upper() if self._is_upper else word.word)
        tokens = tuple(self._token_of[piece] for piece in pieces)
        if not tokens or BLANK in tokens:
            return None
        if self.delimiter is None:
            return tokens
        return (*(token for token in tokens if token != self.delimiter), self.delimiter)


def _with_word_starts(symbols: list[str]) -> list[str]:
    """Mark words with `▁`, where a list does so with a delimiter or marks the rest with `##`."""
    if any(symbol.startswith("##") and len(symbol) > 2 for symbol in symbols):
        return [s[2:] if s.startswith("##") else WORD_START + s.lstrip(WORD_START) for s in symbols]
    if any(symbol.startswith(WORD_START) for symbol in symbols):
        return symbols
    return [WORD_START if symbol in _DELIMITERS else symbol for symbol in symbols]


def _plain(symbol: str) -> str:
    """Return what a symbol adds to a normalised word: nothing, if it is a tag or punctuation."""
    letters = symbol.removeprefix(WORD_START).replace("'", "")
    is_silent = any(unicodedata.category(letter)[0] not in "LMN" for letter in letters)
    return "" if is_silent else unicodedata.normalize("NFC", symbol.lower())


def _table(pieces: dict[int, str], symbols: Sequence[str]) -> TokenTable:
    """A piece has the language of its script. One without letters has the commonest."""
    scripts = {token: script_of(piece) for token, piece in pieces.items()}
    langs = {t: SCRIPT_LANGUAGES.get(s, UNDETERMINED) for t, s in scripts.items() if s != NUMERIC}
    if not langs:
        raise CsasrError(
            "None of the tokens is a letter or a word piece. Give the model's own list."
        )
    [(usual, _)] = Counter(langs.values()).most_common(1)
    names = [
        pieces.get(token) or f"{''.join(symbol.split())}@{token}"
        for token, symbol in enumerate(symbols)
    ]
    return TokenTable(
        ("<blk>", *names[1:]),
        tuple(langs.get(token, usual) if token in pieces else "" for token in range(len(symbols))),
    )


def _inferred_pieces(pieces: list[str], has_starts: bool) -> SentencePieceProcessor:
    """Make a segmenter from pieces that are in the order in which SentencePiece lists them.

    That is the order of the merges for BPE, which is thus recovered exactly. For a unigram model it
    is that of falling probability, for which Zipf's law stands in.
    """
    known = set(pieces)
    is_bpe = all(
        any(piece[:at] in known and piece[at:] in known for at in range(1, len(piece)))
        for piece in pieces
        if len(piece) > 1
    )
    model = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    model.trainer_spec.model_type = model.trainer_spec.BPE if is_bpe else model.trainer_spec.UNIGRAM
    model.normalizer_spec.add_dummy_prefix = has_starts
    model.pieces.add(piece="<unk>", type=model.SentencePiece.UNKNOWN)
    for place, piece in enumerate(pieces):
        model.pieces.add(piece=piece, score=-math.log(6 * (place + 3)))
    return SentencePieceProcessor(model_proto=model.SerializeToString())

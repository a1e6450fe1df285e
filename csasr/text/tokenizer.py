"""The concatenated tokenizer: one SentencePiece model per inventory, so an id gives a language.

Ids run: blank, `[UNK]`, a tag for each language, then each inventory's pieces.
"""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex
from pydantic import TypeAdapter
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.text.config import Inventory
from csasr.text.normalise import script_of
from csasr.text.spoken import TaggedWord
from csasr.text.tokens import WORD_START, TokenTable

UNKNOWN = 1
_INDIC_BLOCKS = "".join(map(chr, range(0x0600, 0x0E00)))


@dataclass(frozen=True)
class _Part:
    inventory: Inventory
    model: bytes
    # Whether the training text had any word of this inventory. The network never emits idle pieces.
    live: bool


_INDEX = TypeAdapter(list[tuple[Inventory, bool]])


class Tokenizer:
    def __init__(self, parts: Sequence[_Part]) -> None:
        self._parts = tuple(parts)
        self.inventories = tuple(part.inventory for part in parts)
        tags = [_tag(part.inventory.lang) for part in parts]
        symbols = dict.fromkeys(["<blk>", "[UNK]", *tags], "")
        self._spellers = []
        for part in parts:
            processor = SentencePieceProcessor(model_proto=part.model)
            # Piece 0 of each model is its own <unk>, which gets no id here.
            self._spellers.append((part, processor, len(symbols) - 1))
            for piece in processor.id_to_piece(list(range(1, len(processor)))):
                symbol = f"{piece}@{part.inventory.name}" if piece in symbols else piece
                symbols[symbol] = part.inventory.lang
        self.tokens = TokenTable(tuple(symbols), tuple(symbols.values()))

    @classmethod
    def train(cls, words: Iterable[TaggedWord], inventories: Sequence[Inventory]) -> "Tokenizer":
        """Learn each inventory's pieces from the running words that belong to it."""
        counts = Counter(words)
        own: dict[Inventory, Counter[str]] = {inventory: Counter() for inventory in inventories}
        for (word, lang), count in counts.items():
            for inventory in inventories:
                if (lang, script_of(word)) == (inventory.lang, inventory.script):
                    own[inventory][_letters(word, inventory)] += count
        live = {inventory: bool(own[inventory]) for inventory in inventories}
        native = next((inventory for inventory in inventories if inventory.script == "Deva"), None)
        lenders = {one: native if one.by_sound and native else one for one in inventories}
        for inventory, lender in lenders.items():
            if lender != inventory:
                own[lender] += own.pop(inventory)
        models = {one: _train_pieces(text, [one.script], one.pieces) for one, text in own.items()}
        return cls([_Part(one, models[lenders[one]], live[one]) for one in inventories])

    @classmethod
    def train_joint(
        cls, words: Iterable[TaggedWord], inventories: Sequence[Inventory]
    ) -> "Tokenizer":
        """Learn one vocabulary from all words, of as many pieces as the live inventories have.

        SentencePiece joins no letters of two scripts, so the result is kept as a model for each
        script, which has the same pieces and spells alike.
        """
        tagged = list(words)
        kinds = {(lang, script_of(word)) for word, lang in set(tagged)}
        live = [one for one in inventories if (one.lang, one.script) in kinds]
        firsts = {one.script: one for one in reversed(inventories)}
        scripts = {one.script for one in live}
        counts = Counter(word for word, _ in tagged if script_of(word) in scripts)
        joint = _train_pieces(counts, scripts, sum(one.pieces for one in live))
        processor = SentencePieceProcessor(model_proto=joint)
        pieces = processor.id_to_piece(list(range(1, len(processor))))
        letters = {script: _alphabet(script) | {WORD_START} for script in firsts}
        for word in counts:
            letters[script_of(word)].update(word)
        sizes = {script: sum(map(own.issuperset, pieces)) for script, own in letters.items()}
        return cls.train(
            (TaggedWord(w, firsts[script_of(w)].lang) for w in counts.elements()),
            [
                one.model_copy(update={"pieces": sizes[one.script]})
                for one in inventories
                if one == firsts[one.script]
            ],
        )

    def spell(self, word: TaggedWord) -> tuple[int, ...] | None:
        """Return a word's tokens, or None if no inventory has its letters.

        The inventory is that of its language and script, or else another live one of its script.
        """
        script = script_of(word.word)
        fitting = [speller for speller in self._spellers if speller[0].inventory.script == script]
        fitting.sort(key=lambda it: (not it[0].live, it[0].inventory.lang != word.lang))
        for part, processor, offset in fitting:
            pieces = processor.encode(_letters(word.word, part.inventory))
            if pieces and processor.unk_id() not in pieces:
                return tuple(offset + piece for piece in pieces)
        return None

    def encode(self, words: Iterable[TaggedWord]) -> list[tuple[int, ...]]:
        """Return each word's training target: its pieces, after a tag if the language switches."""
        targets: list[tuple[int, ...]] = []
        current = ""
        for word in words:
            pieces = self.spell(word) or (UNKNOWN,)
            lang = self.tokens.langs[pieces[0]] or current
            switched = current and lang != current
            targets.append((self.tokens.ids[_tag(lang)], *pieces) if switched else pieces)
            current = lang
        return targets

    def save(self, folder: Path) -> None:
        for part in self._parts:
            (folder / f"{part.inventory.name}.model").write_bytes(part.model)
        index = [(part.inventory, part.live) for part in self._parts]
        (folder / "inventories.json").write_bytes(_INDEX.dump_json(index, indent=1))
        table = "".join(f"{symbol} {token}\n" for symbol, token in self.tokens.ids.items())
        (folder / "tokens.txt").write_text(table, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Tokenizer":
        try:
            index = _INDEX.validate_json(read_text(folder / "inventories.json"))
            models = [(folder / f"{inventory.name}.model").read_bytes() for inventory, _ in index]
            return cls(
                [_Part(i, model, live) for (i, live), model in zip(index, models, strict=True)]
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise CsasrError(f"{folder}: the tokenizer's files are missing or damaged.") from error


def _tag(lang: str) -> str:
    return f"[{lang.upper()}]"


def _letters(word: str, inventory: Inventory) -> str:
    if not inventory.by_sound:
        return word
    from csasr.text.loanwords import english_in_devanagari

    return english_in_devanagari(word)


def _train_pieces(counts: dict[str, int], scripts: Iterable[str], pieces: int) -> bytes:
    letters = {letter for word in counts for letter in word}.union(*map(_alphabet, scripts))
    counts = dict.fromkeys(sorted(letters), 1) | counts
    smallest = len(letters) + 2  # With <unk> and the word-start mark.
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in sorted(counts.items())),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=max(pieces + 1, smallest) if len(counts) > len(letters) else smallest,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    return model.getvalue()


def _alphabet(script: str) -> set[str]:
    """Return the letters of normalised text, so that words new to the corpus can be spelled."""
    if script == "Latn":
        return set("abcdefghijklmnopqrstuvwxyz'")
    if script == "Deva":
        return set("अआइईउऊऋऍऎएऐऑऒओऔकखगघङचछजझञटठडढणतथदधनपफबभमयरलळवशषसहािीुूृॅॆेैॉॊोौंः़्")
    letters = regex.findall(r"[\p{L}\p{M}]", _INDIC_BLOCKS)
    return {letter for letter in letters if script_of(letter) == script}

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.text.config import Inventory, TextConfig
from csasr.text.normalise import normalise
from csasr.text.spoken import TaggedWord
from csasr.text.tokenizer import UNKNOWN, Tokenizer


def test_a_homograph_has_tokens_in_each_language(tokenizer):
    for lang in "hi", "en":
        tokens = tokenizer.spell(TaggedWord("main", lang))
        assert {tokenizer.tokens.langs[token] for token in tokens} == {lang}
        assert tokenizer.tokens.spell(tokens) == "main"


def test_a_tag_comes_at_each_switch_of_language_and_not_of_script(tokenizer):
    words = [("मेरा", "hi"), ("kya", "hi"), ("card", "en"), ("account", "en"), ("है", "hi")]
    targets = tokenizer.encode(TaggedWord(*word) for word in words)
    symbols = [tokenizer.tokens.symbols[tokens[0]] for tokens in targets]
    assert symbols == ["▁मेरा", "▁kya", "[EN]", "▁account", "[HI]"]


@given(st.text("कखड़ढ़ज़फ़क़ािीुूृेैोौॉंँः्अआईऋऑज्ञक्ष\u200c\u200d", min_size=1) | st.text("abcxyzé'"))
def test_any_normalised_word_comes_back_whole(tokenizer, text):
    for word in normalise(text):
        tokens = tokenizer.spell(TaggedWord(word, "hi"))
        assert tokenizer.tokens.spell(tokens) == word
        assert tokenizer.tokens.starts_word(tokens[0])
        assert not any(map(tokenizer.tokens.starts_word, tokens[1:]))


def test_a_script_without_an_inventory_is_unknown(tokenizer):
    assert tokenizer.encode([TaggedWord("நன்றி", "ta")]) == [(UNKNOWN,)]


def test_an_idle_inventory_spells_nothing_that_a_live_one_can():
    tokenizer = Tokenizer.train([TaggedWord("card", "en")], TextConfig().inventories)
    assert tokenizer.spell(TaggedWord("kya", "hi")) == tokenizer.spell(TaggedWord("kya", "en"))


def test_the_inventories_choose_the_languages():
    inventories = [Inventory(lang="ta", script="Taml"), *TextConfig().inventories]
    tokenizer = Tokenizer.train([TaggedWord("நன்றி", "ta")], inventories)
    assert tokenizer.tokens.symbols[:5] == ("<blk>", "[UNK]", "[TA]", "[HI]", "[EN]")
    assert tokenizer.tokens.spell(tokenizer.spell(TaggedWord("வணக்கம்", "ta"))) == "வணக்கம்"


def test_it_loads_as_it_was_saved(tokenizer, tmp_path):
    tokenizer.save(tmp_path)
    assert Tokenizer.load(tmp_path).tokens == tokenizer.tokens
    lines = (tmp_path / "tokens.txt").read_text(encoding="utf-8").splitlines()
    assert lines == [f"{symbol} {id}" for id, symbol in enumerate(tokenizer.tokens.symbols)]
    (tmp_path / "en-latn.model").write_bytes(b"not a model")
    with pytest.raises(CsasrError, match="damaged"):
        Tokenizer.load(tmp_path)


def test_english_by_sound_has_the_pieces_of_its_hindi_spelling_and_its_own_language(tmp_path):
    inventories = [
        Inventory(lang="hi", script="Deva", pieces=90),
        Inventory(lang="en", script="Latn", by_sound=True),
    ]
    words = [TaggedWord("खाता", "hi"), TaggedWord("phone", "en")]
    Tokenizer.train(words * 5, inventories).save(tmp_path)
    tokenizer = Tokenizer.load(tmp_path)
    tokens = tokenizer.tokens
    english, hindi = tokenizer.spell(words[1]), tokenizer.spell(TaggedWord("फोन", "hi"))
    assert [tokens.pieces[token] for token in english] == ["▁फोन"] == [tokens.pieces[hindi[0]]]
    assert (tokens.langs[english[0]], tokens.langs[hindi[0]]) == ("en", "hi")


def test_by_sound_needs_an_inventory_to_borrow_from():
    with pytest.raises(ValueError, match="by_sound"):
        TextConfig(inventories=[Inventory(lang="en", script="Latn", by_sound=True)])

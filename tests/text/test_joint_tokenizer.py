import io
from random import Random

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from csasr.text.config import Inventory
from csasr.text.spoken import TaggedWord
from csasr.text.tokenizer import Tokenizer

INVENTORIES = [
    Inventory(lang="hi", script="Deva", pieces=80),
    Inventory(lang="en", script="Latn", pieces=80),
    Inventory(lang="hi", script="Latn", pieces=80),
]


def made_up(syllables, lang, count):
    rng = Random(lang)
    return [TaggedWord("".join(rng.choices(syllables, k=3)), lang) for _ in range(count)]


def test_a_joint_vocabulary_spends_its_pieces_as_one_sentencepiece_model_does():
    words = made_up(["का", "में", "स्त", "री", "न"], "hi", 3000) + made_up(
        ["ba", "ck", "ing"], "en", 300
    )
    tokenizer = Tokenizer.train_joint(words, INVENTORIES)
    letters = [piece for piece in tokenizer.tokens.pieces if len(piece) == 1 and piece != "▁"]
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([word for word, _ in words] + letters),
        model_writer=model,
        model_type="bpe",
        vocab_size=163,
        character_coverage=1.0,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    joint = SentencePieceProcessor(model_proto=model.getvalue())
    ours = {
        piece
        for piece, lang in zip(tokenizer.tokens.pieces, tokenizer.tokens.langs, strict=True)
        if lang
    }
    theirs = set(joint.id_to_piece(list(range(3, len(joint)))))
    assert len(ours) == len(theirs) == 160
    assert len(ours - theirs) <= 2  # Equally frequent pairs may be joined in another order.
    assert tokenizer.tokens.langs.count("en") < 60 < 100 < tokenizer.tokens.langs.count("hi")


def test_languages_of_one_script_share_their_joint_pieces(tmp_path):
    words = [TaggedWord("main", "hi"), TaggedWord("main", "en"), TaggedWord("kya", "hi")] * 5
    Tokenizer.train_joint(words, INVENTORIES).save(tmp_path)
    joint, concatenated = Tokenizer.load(tmp_path), Tokenizer.train(words, INVENTORIES)
    assert joint.spell(words[0]) == joint.spell(words[1])
    assert concatenated.spell(words[0]) != concatenated.spell(words[1])

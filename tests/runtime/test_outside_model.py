import io
import json

import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from csasr.errors import CsasrError
from csasr.files import read_lines
from csasr.runtime.outside_model import OutsideModel
from csasr.text.tagged_word import TaggedWord
from csasr.text.token_lists import read_token_list

SYMBOLS = ["<unk>", " ", "a", "n", "'"]


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tokens.txt", "<unk> 0\n  1\na 2\nn 3\n' 4\n#0 5\n#1 6\n"),
        ("tokens.txt", "\ufeffn\t3\r\n<unk>\t0\r\n \t1\r\n\r\na\xa02 \r\n'\t4"),
        ("labels.txt", "<unk>\n \na\nn\n'\n\n"),
        ("vocab.json", json.dumps(dict(zip(SYMBOLS[::-1], range(4, -1, -1), strict=True)))),
        ("labels.json", json.dumps(SYMBOLS)),
        ("model_config.yaml", "decoder:\n  vocabulary: [<unk>, ' ', a, n, \"'\"]\n"),
    ],
)
def test_the_forms_of_a_list(tmp_path, name, text):
    assert read_token_list(saved(tmp_path, name, text)) == SYMBOLS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tokens.txt", "a 0\nb 0\n", "tokens.txt:2: 'b 0': the id 0 is taken"),
        ("tokens.txt", "a 0\nb 2\n", "no token has the id 1"),
        ("tokens.txt", "a 0\nb c d\n", "tokens.txt:2: 'b c d': not a token and its id"),
        ("tokens.txt", "", "lists 0 tokens"),
        ("tokens.txt", "0\n1\n", "None of the tokens is a letter"),
        ("vocab.json", "{", "vocab.json: Expecting"),
        ("vocab.json", '{"a": "b"}', "neither a list of tokens nor their ids"),
        ("bpe.model", "text", "cannot be read as a SentencePiece model"),
    ],
)
def test_a_bad_list_is_named(tmp_path, name, text, message):
    with pytest.raises(CsasrError, match=message):
        OutsideModel(saved(tmp_path, name, text))


@pytest.mark.parametrize(("kind", "agreement"), [("bpe", 1), ("unigram", 0.9)])
def test_pieces_are_inferred_from_their_order(public_data, tmp_path, kind, agreement):
    lines = read_lines(public_data / "text/banking77/sentences.txt")[::5]
    lines = [
        "".join(c for c in line.upper() if c.isascii() and (c.isalpha() or c == " "))
        for line in lines
    ]
    file = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=file,
        model_type=kind,
        vocab_size=300,
        character_coverage=1,
        minloglevel=2,
    )
    (tmp_path / "sp.model").write_bytes(file.getvalue())
    pieces = SentencePieceProcessor(model_proto=file.getvalue())
    listed = saved(tmp_path, "tokens.txt", "\n".join(pieces.id_to_piece(list(range(300)))))
    words = sorted(set(" ".join(lines).split()))
    for model, least in [
        (OutsideModel(tmp_path / "sp.model"), 1),
        (OutsideModel(listed), agreement),
    ]:
        spellings = (model.tokenizer.spell(TaggedWord(word.lower(), "en")) or [1] for word in words)
        columns = [[model.tokenizer.columns[token] for token in own] for own in spellings]
        assert (
            np.mean([own == pieces.encode(w) for w, own in zip(words, columns, strict=True)])
            >= least
        )


def test_capitals_and_punctuation_are_folded(tmp_path):
    model = OutsideModel(saved(tmp_path, "tokens.txt", "<unk>\n▁no\n▁No\n,\nw\n"))
    probs = np.array([[0.05, 0.1, 0.3, 0.15, 0.2, 0.2]])
    for output in (probs, np.log(probs), np.log(probs) + 7):
        found = dict(zip(model.tokens.symbols, np.exp(model.log_probs(output)[0]), strict=True))
        assert [found[s] for s in ("<blk>", "▁no", "w")] == pytest.approx([0.4, 0.4, 0.2])


def test_word_piece_marks_become_word_starts(tmp_path):
    model = OutsideModel(saved(tmp_path, "vocab.txt", "[PAD]\nno\n##w\n"))
    assert model.tokenizer.spell(TaggedWord("now", "en")) == (1, 2)
    assert model.tokenizer.spell(TaggedWord("nod", "en")) is None

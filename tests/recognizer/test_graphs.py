"""Domain text and classes, for a model folder that has no network."""

import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.graph.scales import Scales
from csasr.lm.files import write_lm
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.recognizer.graphs import make_graph, open_graph
from csasr.recognizer.vocabulary import spell_words
from csasr.runtime.config import ModelConfig
from csasr.runtime.model_folder import ModelFolder, ModelInfo
from csasr.search.decoder import Decoder
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import spoken_words
from tests.graph.cases import say


@pytest.fixture
def model(tmp_path, tokenizer, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = ModelFolder(tmp_path)
    tokenizer.save(tmp_path)
    info = ModelInfo(
        config=ModelConfig(),
        token_digest=tokenizer.tokens.digest,
        frame_rate=25,
        feature_width=64,
        prior_scale=0,
    )
    folder.info_file.write_text(info.model_dump_json())
    SpellingTable("devanagari").write(folder.spelling_file)
    sentences = [spoken_words(text) for text in ("मेरा account बंद है", "उसने कहा कि card नहीं है")]
    write_lm(train_kneser_ney([[word for word, _ in s] for s in sentences], 3), folder.lm_file)
    words = [word for sentence in sentences for word in sentence]
    spell_words(words, tokenizer).write(folder.lexicon_file, tokenizer.tokens)
    return folder


def saved(model, name, text):
    (model.path / name).write_text(text, encoding="utf-8")
    return model.path / name


def hear(model, graph, text):
    """Return the words for a network that clearly emits the tokens of this text."""
    tokens = [token for word in spoken_words(text) for token in model.tokenizer.spell(word)]
    frames = " _ ".join(model.tokens.symbols[token] for token in tokens)
    decoder = Decoder(graph, model.tokens, model.tuning.search, 0.04)
    return decoder.decode([say(frames, tokens=model.tokens)])[0].best_path(graph.scales).tagged_text


def test_romanised_text_with_digits_adds_devanagari_words(model):
    graph = make_graph(model, saved(model, "text.txt", "Usne kaha ki bhugtan ₹500 hai!\n"))
    assert hear(model, graph, "भुगतान पांच सौ रुपये है") == "[HI] भुगतान पांच सौ रुपये है"
    assert not {"की", "ki", "bhugtan"} & set(graph.words)


def test_a_new_latin_name_is_heard_by_sound_and_by_letter(model):
    graph = make_graph(model, saved(model, "text.txt", "This is the account of Mr Suresh.\n"))
    assert hear(model, graph, "account सुरेश") == "[EN] account [HI] suresh"
    assert hear(model, graph, "the account of suresh") == "[EN] the account of suresh"


def test_classes_are_filled_from_lists(model):
    text = saved(model, "text.txt", "<name> ko <amount> bhejo\n")
    lists = [
        ("name", saved(model, "names.txt", "Suresh Kumar\nमीरा\n")),
        ("amount", saved(model, "amounts.txt", "₹2,500\n300\n")),
    ]
    graph = make_graph(model, text, class_lists=lists)
    assert hear(model, graph, "सुरेश कुमार को ढाई हजार रुपये") == "[HI] suresh kumar को ढाई हजार रुपये"
    assert hear(model, graph, "मीरा को three hundred") == "[HI] मीरा को [EN] three hundred"


def test_a_class_without_a_list_and_a_list_without_a_use_are_named(model, caplog):
    text, names = saved(model, "text.txt", "call <name>\n"), saved(model, "names.txt", "Ravi\n")
    make_graph(model, text)
    assert "If <name> is a class, give its list: --class name=FILE" in caplog.text
    with pytest.raises(CsasrError, match="The text's <name> has no list"):
        make_graph(model, text, class_lists=[("city", names)])
    with pytest.raises(CsasrError, match=r"text\.txt never uses <city>"):
        make_graph(model, text, class_lists=[("name", names), ("city", names)])


def test_an_arpa_files_words_are_spelled_as_they_are_said(model):
    write_lm(train_kneser_ney([["Mera", "ACCOUNT", "25", "e-mail"]], 2), model.path / "my.arpa")
    graph = make_graph(model, model.path / "my.arpa")
    assert hear(model, graph, "मेरा account पच्चीस") == "[HI] Mera [EN] ACCOUNT [HI] 25"


def test_the_cached_graph_follows_the_models_lm_and_scales(model):
    np.testing.assert_equal(open_graph(model, None).fst, make_graph(model).fst)
    model.tuning_file.write_text('{"lm_scale": 2, "word_bonus": 3}')
    assert open_graph(model, None).scales == Scales(2, 3)
    write_lm(train_kneser_ney([["card"]], 2), model.lm_file)
    assert open_graph(model, None).words == ("<eps>", "card")

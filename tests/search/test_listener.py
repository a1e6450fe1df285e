"""The search with hotwords. The names are made up."""

from string import ascii_uppercase

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d

from csasr.errors import CsasrError
from csasr.graph.build import build_token_graph
from csasr.graph.config import SearchConfig
from csasr.graph.scales import Scales
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.rescore import rescore_with_ngram
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.search.decoder import Decoder, Search
from csasr.text.outside_tokenizer import OutsideTokenizer
from tests.hotwords.cases import SCALES, SHIFT, Model, small_model

OTHERS = ["Tilakvan", "Gomudi Chowk", "सुरजकोट", "Brightmoor"]


@pytest.fixture(scope="module")
def model():
    return small_model()


@pytest.mark.parametrize(
    "manner", [{"sureness": 0.9999, "frames": 1}, {"sureness": 0.6, "frames": 3}]
)
@pytest.mark.parametrize(
    ("line", "heard"),
    [
        ("Dhavalkheda", "धवलखेड़ा"),
        ("Dhavalkheda", "दबल केरा"),
        ("DHAVALKHEDA", "daval खेडा"),
        ("धवलखेड़ा", "dhavalkeda"),
        ("Stonelake View", "स्टोनलेक व्यू"),
        ("KLMT", "के एल एम टी"),
        ("Block 42", "ब्लॉक बयालीस"),
        ("Block 42", "block forty two"),
        ("Xq9\t\tचमनलाल, other way", "चमनलाल"),
    ],
)
def test_a_new_name_is_heard_by_its_sound_and_printed_as_it_was_given(model, line, heard, manner):
    text = model.text(f"मैं {heard} से बोल रहा हूं", [line, *OTHERS], **manner)
    assert text == f"मैं {line.split(chr(9))[0]} से बोल रहा हूं"


def test_each_word_of_a_phrase_has_its_time_and_language(model):
    words = model.lattice("मैं गोमुडी _ tower से", ["Gomudi Tower"]).best_path(SCALES).words
    assert [(w.word, w.lang) for w in words[1:3]] == [("Gomudi", "hi"), ("Tower", "en")]
    edges = [
        len(model.hear(text)) * SHIFT for text in ("मैं", "मैं गोमुडी", "मैं गोमुडी _", "मैं गोमुडी _ tower")
    ]
    times = [words[1].start, words[1].end, words[2].start, words[2].end]
    assert times == pytest.approx(edges, abs=3.5 * SHIFT)


def test_two_hotwords_can_follow_each_other_and_end_the_audio(model):
    assert model.text("तिलकवन सुरजकोट", OTHERS) == "Tilakvan सुरजकोट"


@pytest.mark.parametrize("text", ["", "_ _ _ _", "मेरा office घर के पास है _ gold loan चाहिए"])
@pytest.mark.parametrize("hotwords", [[], OTHERS, [f"{name}\t10" for name in OTHERS]])
def test_a_list_leaves_other_speech_alone(model, text, hotwords):
    assert model.text(text, hotwords) == model.text(text, None)


@pytest.mark.parametrize("sureness", [0.9999, 0.9, 0.5])
def test_no_weight_makes_a_hotword_of_silence(model, sureness):
    hotwords = [f"{name}\t100" for name in ["a", "Om", "Ha", *OTHERS]]
    assert model.text("_ " * 8, hotwords, sureness=sureness) == ""


@pytest.mark.parametrize("lm_scale", [0.1, 0.7])
@pytest.mark.parametrize("line", ["loan", "loan\t100"])
def test_a_token_that_swells_and_lingers_is_one_word(model, line, lm_scale):
    probs = np.exp(model.hear("gold loan चाहिए", frames=8))
    blurred = np.log(uniform_filter1d(probs, 4, axis=0).clip(1e-30))
    bias = compile_hotwords([line], model)
    scales = Scales(lm_scale, 0)
    [lattice] = model.decoder().decode([blurred], scales, bias)
    assert lattice.best_path(scales).text == "gold loan चाहिए"


def test_only_a_common_word_has_a_higher_threshold(model):
    bias = compile_hotwords(["मेरा", "Tilakvan", "मेरा कमरा"], model)
    common, new, phrase = model.decoder().vocabulary.known(bias).familiarity
    assert common > new == phrase == 0


def test_a_higher_weight_lets_a_worse_match_win(model):
    heard = "मैं कपड़ा से बोल रहा हूं"
    found = ["Kapadi" in model.text(heard, [f"Kapadi\t{w}"]) for w in (0, 0.1, 1, 100)]
    assert found == sorted(found)
    assert (found[1], found[-1]) == (False, True)


def test_weight_0_only_respells_and_a_negative_one_discourages(model):
    assert (
        model.text("gold card चाहिए _ gold loan", ["Gold Loan\t0"]) == "gold card चाहिए Gold Loan"
    )
    assert model.text("मेरा car बंद है", ["car\t-5"]) == "मेरा kar बंद है"


@pytest.mark.parametrize("heard", ["payment", "पेमेंट"])
def test_a_hotword_of_the_vocabulary_keeps_its_lm_context(model, heard):
    assert model.text("मेरा car", None) == "मेरा car"
    lattice = model.lattice(f"{heard} car", ["payment"])
    assert lattice.best_path(SCALES).text == "payment kar"
    after_payment = model.lm.score_stream(model.lm.encode_sentences([["payment", "kar"]]))[2]
    assert lattice.scores["lm"][lattice.best_arcs()[1]] == pytest.approx(after_payment, abs=1e-3)


def test_the_bonus_is_a_score_of_its_own_that_survives_rescoring(model):
    lattice = model.lattice("मैं तिलकवन से बोल रहा हूं", OTHERS)
    listed = np.isin(np.array(lattice.words)[lattice.arcs["word"]], OTHERS)
    assert listed.any()
    assert np.array_equal(lattice.scores["hotword"] != 0, listed)
    rescored = rescore_with_ngram(lattice, model.lm)
    assert rescored.best_path(SCALES).text == "मैं Tilakvan से बोल रहा हूं"
    assert rescored.best_scores(SCALES)["hotword"] == lattice.best_scores(SCALES)["hotword"]


def test_the_list_can_change_in_mid_utterance(model):
    search = Search(model.decoder(), SCALES)
    for hotwords in ["Tilakvan", "Card"], None, ["TILAKVAN"]:
        search.set_hotwords(hotwords and compile_hotwords(hotwords, model))
        search.advance(model.hear("मेरा card _ तिलकवन _"))
    words = search.finish().best_path(SCALES).text.split()
    assert [w for w in words if w.lower() in ("tilakvan", "card")] == [
        *("Card", "Tilakvan", "card", "card", "TILAKVAN")
    ]


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.lists(st.integers(0, 450), max_size=6), st.integers(1, 300))
def test_packet_sizes_change_nothing_and_the_lattice_is_sound(model, seed, cuts, max_active):
    log_probs = np.tile(model.hear("gold loan गोमुडी चौक _ तिलकवन से"), (6, 1))
    log_probs += np.random.default_rng(seed).normal(0, 2, log_probs.shape).astype(np.float32)
    bias = compile_hotwords([*OTHERS, "Gold Loan"], model)
    decoder = model.decoder(max_active=max_active)
    search = Search(decoder, SCALES, bias)
    for packet in np.split(log_probs, sorted(cuts)):
        search.advance(packet)
    lattice = search.finish()
    np.testing.assert_equal(vars(lattice), vars(decoder.decode([log_probs], SCALES, bias)[0]))
    arcs = lattice.arcs
    assert (arcs["src"] < arcs["dst"]).all()
    assert (np.diff(arcs["dst"]) >= 0).all()
    words = lattice.best_path(SCALES).words
    times = [time for word in words for time in (word.start, word.end)]
    assert times == sorted(times)


def test_another_toolkit_s_character_model_takes_hotwords():
    outside = Model(OutsideTokenizer(["<pad>", "|", *ascii_uppercase], blank=0))
    hotwords = ["Thistlewick", *OTHERS]
    text = outside.text("gold thissel wik loan", hotwords, sureness=0.99999, frames=1)
    assert text == "gold Thistlewick loan"
    with pytest.raises(CsasrError, match="another model"):
        Search(outside.decoder(), SCALES, compile_hotwords(hotwords, small_model()))


def test_a_graph_of_pieces_takes_hotwords(model):
    lm = train_kneser_ney([model.tokens.symbols[4:20]], 2, model.tokens.symbols)
    decoder = Decoder(build_token_graph(lm, model.tokens), model.tokens, SearchConfig(), SHIFT)
    [lattice] = decoder.decode([model.hear("मैं तिलकवन से")], SCALES, compile_hotwords(OTHERS, model))
    assert lattice.best_path(SCALES).text == "मैं Tilakvan से"

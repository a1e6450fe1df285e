"""What both searches must do, and then what only ours can."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.graph.build import build_token_graph
from csasr.graph.config import SearchConfig
from csasr.graph.scales import Scales
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.search.decoder import Decoder, Search
from tests.graph.cases import (
    FEW_TOKENS,
    SHIFT,
    TOKENS,
    WIDE,
    acoustic_scores,
    noise,
    random_case,
    say,
    sequence_scores,
    small_graph,
)

SCALES = Scales(0.5, 0)


@pytest.fixture(params=["ours", "k2"])
def decode(request):
    ours = request.param == "ours"
    kind = Decoder if ours else pytest.importorskip("csasr.fsa.decode").K2Decoder

    def decode(log_probs, graph=None, scales=SCALES, **config):
        decoder = kind(graph or small_graph(), TOKENS, SearchConfig(**config), frame_shift=1.0)
        return decoder.decode([log_probs], scales)[0]

    return decode


def timed(lattice):
    return [(w.word, w.lang, w.start, w.end) for w in lattice.best_path(SCALES).words]


@pytest.mark.parametrize("blank_threshold", [0.98, 1])
def test_times_and_languages_come_from_the_tokens(decode, blank_threshold):
    frames = "_ _ _ ▁ma@hi ▁ma@hi _ _ _ in@hi in@hi _ _ _ _ ▁ma in ▁pay ▁pay _ _"
    assert timed(decode(say(frames), blank_threshold=blank_threshold)) == [
        ("main", "hi", 3, 10),
        ("main", "en", 14, 16),
        ("pay", "en", 16, 18),
    ]


def test_only_a_blank_makes_a_repeated_token_two_words(decode):
    assert timed(decode(say("▁do ▁do _ _ _ ▁do"))) == [("do", "hi", 0, 2), ("do", "hi", 5, 6)]


def test_the_lm_chooses_between_homophones(decode):
    assert decode(say("▁lo an ▁do")).best_path(SCALES).text == "loan do"
    lone, ka = decode(say("▁lo an ▁ka")).best_path(SCALES).words
    assert (lone.word, ka.word) == ("lone", "ka")
    assert 0.5 < lone.conf < 0.9 < ka.conf


def test_the_scales_steer_the_search_itself(decode):
    log_probs = say("_ ▁pay _", sureness=0.9)
    for bonus, text in ((0, "pay"), (-8, "")):
        lattice = decode(log_probs, scales=Scales(0.5, bonus), lattice_beam=0.01)
        assert lattice.best_path(SCALES).text == text


@pytest.mark.parametrize("frames", ["", "_", "_ " * 300])
def test_silence_has_no_words(decode, frames):
    lattice = decode(say(frames))
    assert (timed(lattice), lattice.num_frames) == ([], len(frames.split()))


@pytest.mark.parametrize(("frames", "text"), [("▁pay _ ▁lo ▁lo", "pay"), ("▁lo", "")])
def test_audio_cut_in_mid_word_keeps_the_words_before(decode, frames, text):
    log_probs = say(frames)
    log_probs[log_probs < -1] = -np.inf
    assert decode(log_probs, min_active=1).best_path(SCALES).text == text


@pytest.mark.parametrize("max_active", [1, 5, 2000])
@pytest.mark.parametrize("scales", [Scales(0, 0), Scales(0, 1), Scales(1, 5)])
def test_flat_posteriors_give_a_lattice_of_bounded_density(decode, scales, max_active):
    flat = np.zeros((400, len(TOKENS)), dtype=np.float32)
    lattice = decode(flat, scales=scales, max_arcs_per_second=5, max_active=max_active)
    assert 0 < lattice.num_arcs <= 400 * (5 + 2)
    assert lattice.best_scores(scales)["am"] == 0


def test_bad_log_probabilities_are_refused(decode):
    with pytest.raises(CsasrError, match="do not fit a model of 12 tokens"):
        decode(np.zeros((3, 5), dtype=np.float32))
    with pytest.raises(CsasrError, match="NaN"):
        decode(say("_ _") * np.nan)


def test_shallow_fusion_spells_new_words_with_the_help_of_its_lm(decode):
    lm = train_kneser_ney([["▁ka", "l", "l"], ["▁lo", "in"]] * 5, 3, TOKENS.symbols)
    log_probs = say("▁ka l _ l l _ ▁lo an")
    log_probs[-1, TOKENS.ids["in"]] = -0.5
    lattice = decode(log_probs, build_token_graph(lm, TOKENS))
    assert timed(lattice) == [("kall", "hi", 0, 5), ("loin", "en", 6, 8)]


@given(st.integers(0, 10**6), st.integers(0, 5))
def test_the_lattice_holds_every_word_sequence_with_its_best_alignment(seed, num_frames):
    case = random_case(seed)
    log_probs = noise(case.rng, num_frames, FEW_TOKENS)
    lattice = case.lattice(log_probs)
    assert sequence_scores(lattice, lattice.scores["am"]) == pytest.approx(
        acoustic_scores(case.lexicon, log_probs), abs=1e-2
    )


@given(st.integers(0, 10**6), st.floats(0.5, 6), st.integers(1, 50))
def test_narrow_lattices_keep_the_best_path(seed, lattice_beam, density):
    case = random_case(seed)
    log_probs = noise(case.rng, 450, FEW_TOKENS)
    narrow, single = (
        case.lattice(log_probs, WIDE.model_copy(update=limits)).best_scores(case.scales)
        for limits in (
            {"lattice_beam": lattice_beam, "max_arcs_per_second": density},
            {"lattice_beam": 1e-4},
        )
    )
    assert narrow == pytest.approx(single, abs=1e-2)


@given(st.lists(st.integers(0, 500), max_size=6), st.integers(1, 40))
def test_packet_sizes_change_nothing(cuts, max_active):
    rng = np.random.default_rng(0)
    log_probs = noise(rng, 500, TOKENS)
    log_probs[np.repeat(rng.random(100) < 0.4, 5), 0] = 12
    decoder = Decoder(small_graph(), TOKENS, SearchConfig(max_active=max_active), SHIFT)
    search = Search(decoder, SCALES)
    for packet in np.split(log_probs, sorted(cuts)):
        search.advance(packet)
    np.testing.assert_equal(vars(search.finish()), vars(decoder.decode([log_probs], SCALES)[0]))


def test_a_long_input_keeps_its_words_but_not_its_trellis():
    sentence = say("▁ma in _ ▁ka l _ _ ▁pay _ _", sureness=0.9)
    decoder = Decoder(small_graph(), TOKENS, SearchConfig(max_active=100, lattice_beam=3), SHIFT)
    decoder.decode([sentence])
    log_probs = np.tile(sentence, (2000, 1))
    tracemalloc.start()
    lattice = decoder.decode([log_probs], SCALES)[0]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert lattice.best_path(SCALES).text.split() == ["main", "kal", "pay"] * 2000
    whole_trellis = len(log_probs) * 100 * 32
    assert peak < whole_trellis / 10


def test_the_search_and_the_fsa_package_import_neither_torch_nor_k2():
    modules = "csasr.search.decoder, csasr.graph.build, csasr.lattice.files, csasr.fsa.install"
    code = f"import sys, {modules}; sys.exit(bool({{'torch', 'k2'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

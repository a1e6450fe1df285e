import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.results import Transcript, Word
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance, read_utterances

SENTENCES = st.lists(st.sampled_from(["loan", "lone", "card", "की", "का"]), min_size=1).map(
    " ".join
)


def counts(rate):
    return rate.errors, rate.words


@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=4))
def test_words_with_no_other_spelling_score_as_in_jiwer(score_texts, pairs):
    expected = 100 * jiwer.wer([ref for ref, _ in pairs], [hyp for _, hyp in pairs])
    result = score_texts(*pairs).to_json()
    assert result["wer"] == result["mer"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("ref", "hyp", "mer", "wer"),
    [
        ("मेरा account बंद है", "mera अकाउंट band hai", (0, 4), (4, 4)),
        ("Loan की EMI, please.", "loan का emi please", (1, 4), (1, 4)),
        ("₹2,500 भेजो", "ढाई हज़ार भेजो", (0, 2), (2, 2)),
        ("twenty five hundred भेजो", "₹2,500 भेजो", (0, 4), (3, 4)),
        ("do hazaar paanch sau", "two thousand five hundred", (0, 4), (4, 4)),
        ("pay 2500 now", "pay 2600 now", (1, 3), (1, 3)),
        ("what do you want", "what two you want", (1, 4), (1, 4)),
        ("मेरा <unintelligible> है", "मेरा नया credit card है", (0, 2), (0, 2)),
        ("मेरा [inaudible] है [noise]", "मेरा", (1, 2), (1, 2)),
        ("मेरा card है", "मेरा <unk> है", (1, 3), (1, 3)),
    ],
)
def test_what_counts_as_an_error(score_texts, ref, hyp, mer, wer):
    rates = score_texts((ref, hyp)).rates
    assert (counts(rates["mer"]), counts(rates["wer"])) == (mer, wer)


def test_untimed_switches_pier_and_languages(score_texts):
    scores = score_texts(
        ("आज मेरा credit card बंद हो गया", "कल मेरा नया credit car बंद हो"),
        ("please block it", "please lock it"),
    )
    assert scores.switch_basis == "untimed"
    assert {key: counts(rate) for key, rate in scores.rates.items() if key != "wer"} == {
        "mer": (5, 10),
        "switch_mer": (2, 4),
        "pier": (2, 2),
        "en_mer": (3, 5),
        "hi_mer": (2, 5),
    }


def test_without_a_switch_there_is_no_switch_rate(score_texts):
    result = score_texts(("please block it", "please"), ("बंद करो", "बंद")).to_json()
    assert result["switch_mer"] is result["pier"] is result["language_accuracy"] is None


@pytest.mark.parametrize(
    ("starts", "expected"),
    [([0, 0.5, 0.75, 1, 1.25, 1.5], (0, 4)), ([0, 0.25, 0.5, 5, 5.25, 5.5], (0, 2))],
    ids=["touching the window", "a long pause"],
)
def test_timed_switches_take_the_words_in_the_window(starts, expected):
    words = zip(
        ["आज", "मेरा", "नया", "credit", "card", "limit"],
        ["hi", "hi", "hi", "en", "en", "en"],
        strict=True,
    )
    ends = [0.5 if starts[1] == 0.5 else 0.25, *(start + 0.25 for start in starts[1:])]
    timed = [Word(*word, *times) for word, *times in zip(words, starts, ends, strict=True)]
    ref = Utterance.from_transcript("a", Transcript(tuple(timed)))
    scores = score({"a": ref}, {"a": Utterance.from_text("a", "कल मेरा नया credit card")})
    assert (scores.switch_basis, counts(scores.rates["switch_mer"])) == ("timed", expected)


def test_language_accuracy_counts_aligned_words(score_texts):
    ref, hyp = "[HI] main abhi [EN] main road [HI] par", "[EN] main main load [HI] par hoon"
    assert score_texts((ref, hyp)).language_accuracy == (75, None, 4)


def test_hotwords_are_whole_phrases_in_either_script(score_texts):
    rates = score_texts(
        ("State Bank of India की नागपुर branch", "state tank of india की kanpur branch"),
        ("bank of baroda", "tank of baroda nagpur"),
        hotwords=["State Bank of India", "NAGPUR"],
    ).rates
    assert (counts(rates["b_mer"]), counts(rates["u_mer"])) == ((3, 5), (1, 5))


def test_references_without_words_are_refused(score_texts):
    with pytest.raises(CsasrError, match="no words"):
        score_texts(("[noise]", "hello"), ("<unintelligible>", ""))


def test_the_published_deep_bias_counts(public_data):
    folder = public_data / "text/deep-bias"
    refs = read_utterances(folder / "ref.test-clean.biasing_100.tsv")
    rates = score(refs, read_utterances(folder / "hyp.test-clean.b1.rnnt_baseline.tsv")).rates
    published = (folder / "test-clean.b1.rnnt_baseline.tsv.result").read_text().splitlines()
    for line, prefix in zip(published, ("", "u_", "b_"), strict=True):
        for rate in (rates[f"{prefix}wer"], rates[f"{prefix}mer"]):
            found = f"{rate.words}, subs={rate.substitutions}, ins={rate.insertions}"
            assert line.endswith(f"ref_words={found}, dels={rate.deletions}")

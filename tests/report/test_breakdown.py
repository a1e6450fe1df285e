import pytest

from csasr.report.confusions import commonest
from tests.report.cases import Case, scored_runs, write_run


def counts(table):
    """Return each row's errors and words."""
    return {r.label: (round(r.rates[0].percent * r.words / 100), r.words) for r in table.rows}


def test_a_hand_worked_set(tmp_path):
    cases = [
        Case("मुझे आज अभी नया loan today please now", "मुझे आज अभी नया phone today please", "a", -2),
        Case("मेरा card बंद", "मेरा कार्ड", "b", 5, "gsm"),
        Case("thank you", "thank you sir", "b", 9.9, "gsm"),
        Case("", "hello", None, 30),
        Case("[unintelligible] yes", "kuch bhi yes", None, 30),
    ]
    _, breakdown = scored_runs(write_run(tmp_path, cases))
    assert breakdown.overall().rates[0].percent == pytest.approx(100 * 5 / 14)
    assert counts(breakdown.by_language()) == {"en": (3, 8), "hi": (1, 6)}
    assert counts(breakdown.by_distance()) == {
        "3 or more words before": (0, 2),
        "2 words before": (0, 1),
        "the last word before": (0, 2),
        "the first word after": (2, 3),
        "2 words after": (0, 1),
        "3 or more words after": (1, 2),
        "utterances with no switch": (1, 3),
    }
    by_snr = {"below 0 dB": (2, 8), "5 to 10 dB": (2, 5), "30 dB or more": (1, 1)}
    assert counts(breakdown.by_snr()) == by_snr
    assert counts(breakdown.by_codec()) == {"gsm": (2, 5), "unknown": (3, 9)}
    assert counts(breakdown.by_speaker()) == {"a": (2, 8), "b": (2, 5), "unknown": (1, 1)}


def test_of_many_speakers_those_who_cost_most_come_first(tmp_path):
    cases = [Case("a b c d", "a b c d", f"good{n}") for n in range(200)]
    cases += [Case("a", "x", "brief"), *[Case("a b c d", "a b", "long")] * 5]
    table = scored_runs(write_run(tmp_path, cases))[1].by_speaker()
    assert [row.label for row in table.rows[:2]] == ["long", "brief"]
    assert (table.rows[-1].label, len(table.every)) == ("the other 193", 202)
    assert sum(row.words for row in table.rows) == 821


def test_a_change_is_paired(tmp_path):
    """One error fewer in each utterance is sure, however much the utterances differ."""

    def run(name, english, hindi):
        ref = "a b c d e f g h " * 3
        cases = [Case(f"{ref} मेरा", f"{ref[2 * (n + english) :]} {hindi}") for n in range(20)]
        return write_run(tmp_path / name, cases)

    scored, breakdown = scored_runs(run("a", 2, "मेरा"), run("b", 0, "तेरा"))
    overall = breakdown.overall()
    assert overall.rates[0].interval[0] < overall.rates[1].interval[1]
    assert overall.change.interval == pytest.approx((-4, -4))
    verdicts = {row.label: row.change.verdict for row in breakdown.by_language().rows}
    assert verdicts == {"en": "better", "hi": "worse"}
    assert commonest(scored)["Commoner in B"] == [("मेरा", "तेरा", [0, 20])]


def test_confusions_by_kind_and_count(tmp_path):
    cases = [Case("my card", "my cart"), *[Case("a loan now", "a lone")] * 2, Case("ok", "ok ok")]
    found = commonest(scored_runs(write_run(tmp_path, cases))[0])
    assert [confusion.counts for confusion in found["Substitutions"]] == [[2], [1]]
    assert found["Substitutions"][1] == ("card", "cart", [1])
    assert [confusion.counts for confusion in found["Deletions"]] == [[2]]
    assert found["Insertions"] == [("", "ok", [1])]

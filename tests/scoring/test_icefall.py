from csasr.scoring.icefall import write_results


def test_result_files(score_texts, tmp_path):
    ref = "आज मेरा loan बंद करो <unintelligible> अभी"
    greedy = score_texts((ref, "मेरा लोन चालू करो कुछ भी अभी जी"))
    write_results(tmp_path, "test", {"ctc-greedy-search": greedy, "1best": score_texts((ref, ref))})

    def lines(name):
        return (tmp_path / name).read_text(encoding="utf-8").splitlines()

    summary = ["settings\tWER", "1best\t0.00", "ctc-greedy-search\t50.00"]
    assert lines("wer-summary-test.txt") == summary
    assert lines("recogs-test-1best.txt") == [f"u0:\t{s}={ref.split()}" for s in ("ref", "hyp")]
    errs = lines("errs-test-ctc-greedy-search.txt")
    assert errs[:2] == [
        "%WER = 50.00",
        "Errors: 1 insertions, 1 deletions, 1 substitutions, over 6 reference words (4 correct)",
    ]
    assert "u0:\t(आज->*) मेरा loan (बंद->चालू) करो अभी (*->जी)" in errs
    assert {"1   बंद -> चालू", "1   आज", "1   जी", "loan   1 0 1 1", "चालू   0 1 0 1"} <= set(errs)

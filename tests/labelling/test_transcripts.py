from csasr.labelling.transcripts import Line, read_transcripts


def test_a_text_file_may_have_times_and_speakers(tmp_path, caplog):
    caplog.set_level("INFO")
    lines = [
        "[00:01] Agent: नमस्ते sir",
        "10 बजे आइए",
        "0:05 - 0:09 Speaker 2: हाँ",
        "ग्राहक (0:12): ok",
    ]
    (tmp_path / "a.txt").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    for name in "a.wav", "b.wav":
        (tmp_path / name).touch()
    calls, problems = read_transcripts(tmp_path)
    assert [(line.speaker, line.text) for line in calls[tmp_path / "a.wav"]] == [
        ("Agent", "नमस्ते sir"),
        ("Agent", "10 बजे आइए"),
        ("Speaker 2", "हाँ"),
        ("ग्राहक", "ok"),
    ]
    assert [problem.id for problem in problems] == ["b.wav"]
    assert "skipped" not in caplog.text


def test_a_tables_rough_times_put_its_rows_in_order(tmp_path):
    (tmp_path / "t.csv").write_text("audio,start,channel,text\na.wav,1:00,B,two\na.wav,0:00,A,one")
    expected = {tmp_path / "a.wav": [Line("one", None, 0), Line("two", None, 1)]}
    assert read_transcripts(tmp_path / "t.csv") == read_transcripts(tmp_path) == (expected, [])

import json
import subprocess
import sys

import pytest

from csasr.cli.main import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "ref": "a मेरा Pune का loan\nb बंद करो\nc\n",
        "hyp": "a mera पुणे की लोन\nc हाँ\nd कुछ और\n",
        "hotwords": "pune\t2\n",
    }.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def test_json_scores_and_the_leftovers(folder, capsys, caplog):
    assert main(["score", "ref", "hyp", "--hotwords", "hotwords", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    expected = {"mer": 400 / 6, "wer": 700 / 6, "switch_mer": 25, "b_mer": 0, "u_mer": 80}
    assert {key: result[key] for key in expected} == pytest.approx(expected)
    assert result["missing_hypotheses"] == result["extra_hypotheses"] == 1
    assert [message[-5:] for message in caplog.messages] == ["('b')", "('d')", "('c')"]


def test_the_table_and_result_files(folder, capsys):
    assert main(["score", "ref", "hyp", "--results", "out"]) == 0
    table = capsys.readouterr().out
    assert table.splitlines()[1].split()[:2] == ["MER", "66.67"]
    assert "Switch-point MER (untimed)" in table and "B-MER" not in table
    assert (folder / "out/errs-ref-hyp.txt").read_text("utf-8").startswith("%WER = 66.67")


def test_speakers_come_from_utt2spk(folder, capsys):
    (folder / "many").write_text("".join(f"u{i} hello\n" for i in range(12)))
    (folder / "utt2spk").write_text("".join(f"u{i} s{i}\n" for i in range(12)))
    assert main(["score", "many", "many", "--utt2spk", "utt2spk"]) == 0
    assert "resample speakers" in capsys.readouterr().out
    assert main(["score", "ref", "hyp", "--utt2spk", "utt2spk"]) == 1
    assert "utt2spk: no speaker for 'a', 'b', 'c'" in capsys.readouterr().err


def test_files_with_no_id_in_common_are_refused(folder, capsys):
    assert main(["score", "ref", "hotwords"]) == 1
    assert "ref and hotwords: no hypothesis has the id" in capsys.readouterr().err


def test_a_small_file_starts_nothing_slow(folder):
    code = (
        "import sys; from csasr.cli.main import main; main(['score', 'ref', 'hyp']);"
        "print({'numba', 'scipy', 'torch'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")


def test_a_second_process_changes_no_figure(tmp_path, capsys, monkeypatch):
    (tmp_path / "ref").write_text("a mera loan band karo\nb [HI] main [EN] road\nc\nd ok sir\n")
    (tmp_path / "hyp").write_text("a mera phone band\nb main\nc\nd ok\n")
    arguments = ["score", str(tmp_path / "ref"), str(tmp_path / "hyp"), "--json"]
    main(arguments)
    alone = capsys.readouterr().out
    monkeypatch.setattr("csasr.cli.score._WORTH_A_PROCESS", 1)
    main(arguments)
    assert capsys.readouterr().out == alone
    assert json.loads(alone)["pier"] == 100

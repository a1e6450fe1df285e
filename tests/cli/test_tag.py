import subprocess
import sys

from csasr.cli.main import main


def test_each_line_gets_a_code_for_each_word(tmp_path, capsys):
    path = tmp_path / "in.txt"
    path.write_bytes("\ufeffmera card\u00a0block hai !\r\n\r\n  \nThanks 🙏\tजी".encode())
    assert main(["tag", str(path)]) == 0
    assert capsys.readouterr().out == "hi en en hi hi\n\n\nen hi hi\n"


def test_standard_input_is_the_default():
    command = [sys.executable, "-m", "csasr", "tag"]
    done = subprocess.run(command, input="kya हुआ sir\n".encode(), capture_output=True, check=True)
    assert done.stdout == b"hi hi en\n"


def test_a_file_that_is_not_utf8_gets_one_message(tmp_path, capsys):
    path = tmp_path / "in.txt"
    path.write_bytes(b"ok\ncaf\xe9\n")
    assert main(["tag", str(path)]) == 1
    assert f"{path}:2: not UTF-8" in capsys.readouterr().err


def test_a_file_is_tagged_as_it_is_read(tmp_path, capsys):
    path = tmp_path / "in.txt"
    path.write_bytes(b"mera card\ncaf\xe9\n")
    assert main(["tag", str(path)]) == 1
    assert capsys.readouterr().out == "hi en\n"

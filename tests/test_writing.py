import errno
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from csasr.errors import CsasrError, InterruptionError
from csasr.files import replacing


def test_writers_of_one_folder_take_turns(tmp_path):
    def write(writer):
        with replacing(tmp_path / "out") as folder:
            folder.mkdir()
            for number in range(3):
                (folder / str(number)).write_text(writer)
                time.sleep(0.002)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "abcdefgh"))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    first, *others = (path.read_text() for path in (tmp_path / "out").iterdir())
    assert others == [first, first]


@pytest.mark.parametrize(
    ("error", "key", "kept"),
    [
        (KeyboardInterrupt(), "aa", True),
        (InterruptionError("A worker died."), "aa", True),
        (KeyboardInterrupt(), "bb", False),
        (CsasrError("Bad input."), "aa", False),
    ],
)
def test_only_the_same_work_resumes(error, key, kept, tmp_path):
    with pytest.raises(type(error)), replacing(tmp_path / "o[u]t", resume="aa") as folder:
        folder.mkdir()
        raise error
    with replacing(tmp_path / "o[u]t", resume=key) as folder:
        assert folder.exists() == kept
        folder.mkdir(exist_ok=True)
    assert [path.name for path in tmp_path.iterdir()] == ["o[u]t"]


def test_a_full_disk_is_an_oserror_that_names_the_output(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError) as caught, replacing(tmp_path / "out") as new:
        new.write_text("ne")
        raise RuntimeError("Error while serializing: No space left on device (os error 28)")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(tmp_path / "out"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

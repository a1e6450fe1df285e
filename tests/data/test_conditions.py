import json

import numpy as np
import pytest
import soundfile

from csasr.data.config import ConditionsConfig, PrepareConfig
from csasr.data.cuts import load_samples, read_cuts, set_names
from csasr.data.prepare import prepare
from csasr.errors import CsasrError


@pytest.fixture
def voice(voice):
    """Quiet enough that noise does not take it past full scale."""
    return voice / 2


@pytest.fixture
def run(tmp_path, voice, write):
    soundfile.write(tmp_path / "a.wav", voice, 8000)
    table = write("t.jsonl", json.dumps({"id": "a", "audio": "a.wav", "text": "हाँ"}))

    def run(names, **settings):
        config = PrepareConfig(conditions=ConditionsConfig(**settings))
        prepare(dict.fromkeys(names, table), tmp_path / "out", config)
        return {name: read_cuts(tmp_path / "out", name)[0] for name in set_names(tmp_path / "out")}

    return run


def test_each_copy_has_its_snr_the_codecs_levels_and_the_same_noise(run, voice):
    cuts = run(["test"], snr_db=[-2, 7.5], codec="g711-alaw")
    assert list(cuts) == ["test", "test-snr-2", "test-snr7.5"]
    np.testing.assert_allclose(load_samples(cuts["test"]), voice, atol=1e-4)
    noises = []
    for snr_db in -2, 7.5:
        cut = cuts[f"test-snr{snr_db}"]
        said, samples = cut.supervisions[0], load_samples(cut)
        assert (cut.id, said.text, said.snr_db, said.codec) == ("a", "हाँ", snr_db, "g711-alaw")
        assert len(np.unique(samples)) <= 256
        noises.append(samples - voice)
        ratio = np.square(voice).sum() / np.square(noises[-1]).sum()
        assert 10 * np.log10(ratio) == pytest.approx(snr_db, abs=0.1)
    assert np.corrcoef(noises)[0, 1] > 0.99


def test_a_missing_set_and_a_taken_name_are_refused(run):
    with pytest.raises(CsasrError, match="'test' is not one of calls"):
        run(["calls"])
    with pytest.raises(CsasrError, match="would replace the set 'test-snr5'"):
        run(["test", "test-snr5"])

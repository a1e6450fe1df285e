from pathlib import Path

from csasr.recipe.config_file import load_config

PAPER = Path(__file__).parents[2] / "egs" / "hinglish_8k" / "conf" / "paper.yaml"


def test_the_papers_config_has_the_papers_figures():
    config = load_config(PAPER)
    assert (config.model.blocks, config.model.lid_blocks) == (12, (4, 8))
    assert (config.train.loss.lid_weight, config.train.loss.lal_weight) == (0.3, 0.4)
    assert [one.name for one in config.text.inventories] == ["hi-deva", "en-latn", "hi-latn"]
    assert sum(one.pieces for one in config.text.inventories) == 17_000
    assert config.train.look_ahead == config.decode.chunking.look_ahead == 0.2
    assert config.export.look_ahead_ms == 200
    assert (config.augment.noise_snr_db, config.augment.switch_noise_snr_db) == ((-2, 15), (0, 5))

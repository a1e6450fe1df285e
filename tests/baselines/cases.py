import torch

from csasr.model.acoustic import AcousticModel
from csasr.model.front_end import FrontEnd
from csasr.runtime.config import ModelConfig
from csasr.runtime.model_folder import ModelInfo


def untrained_model(tokenizer, **settings):
    config = ModelConfig(dim=16, blocks=1, feed_forward=16, lid_blocks=(1,), **settings)
    info = ModelInfo(
        config=config,
        token_digest=tokenizer.tokens.digest,
        frame_rate=25,
        feature_width=config.fbank.num_bins,
        prior_scale=0.3,
    )
    torch.manual_seed(0)
    return AcousticModel(info, tokenizer, FrontEnd(config))

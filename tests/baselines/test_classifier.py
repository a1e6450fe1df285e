import numpy as np
import torch

from csasr.baselines.classifier import WindowClassifier
from csasr.baselines.config import BaselineTrainConfig
from csasr.runtime.config import EncoderConfig
from tests.baselines.cases import untrained_model


def test_each_output_hears_its_whole_window_and_nothing_else(tokenizer):
    model = untrained_model(tokenizer, encoder=EncoderConfig())
    config = BaselineTrainConfig(windows=[1.0, 0.2, 0.5], classifier_dim=16)
    classifier = WindowClassifier(model, ["hi", "en", "ta"], config)
    features = torch.randn(2 * 41, model.info.feature_width, requires_grad=True)
    outputs = classifier(features)
    assert outputs.shape == (3, 41, 4)
    for output, frames in zip(outputs, (5, 13, 25), strict=True):
        (gradient,) = torch.autograd.grad(output[20, 1], features, retain_graph=True)
        heard = np.flatnonzero(gradient.view(41, -1).abs().sum(1))
        assert heard.tolist() == list(range(20 - frames // 2, 21 + frames // 2))
    assert classifier.posteriors(features[:0]).shape == (3, 0, 4)

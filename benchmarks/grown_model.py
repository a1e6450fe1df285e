"""Grow a small trained model to the default shape, without changing what it computes.

    python benchmarks/grown_model.py MODEL OUT

OUT costs what a model of 12 blocks, width 256 and feed-forward width 1024 costs, and gives MODEL's
posteriors, so a search behind it has real work to do. Channels are repeated, and the added blocks
have output weights that are random but tiny: an exporter could merge or drop zeros.
"""

import argparse
import shutil
from pathlib import Path

import torch
from torch import Tensor, nn

from csasr.files import check_replaceable, replacing
from csasr.model.acoustic import AcousticModel
from csasr.model.export import export_folder
from csasr.runtime.config import ModelConfig
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.streaming_config import ExportConfig

TINY = 1e-6


def grow(small: AcousticModel, shape: ModelConfig) -> AcousticModel:
    old = small.info.config
    added = shape.blocks - old.blocks
    if shape.dim % old.dim or shape.feed_forward < old.feed_forward or added < 0:
        raise SystemExit(f"The model must be smaller, with a width that divides {shape.dim}.")
    sizes = shape.model_dump(include={"dim", "blocks", "feed_forward"})
    config = old.model_copy(update=sizes | {"lid_blocks": tuple(n + added for n in old.lid_blocks)})
    torch.manual_seed(0)
    big = AcousticModel(
        small.info.model_copy(update={"config": config}), small.tokenizer, small.front_end
    )
    # The added blocks follow the first, which alone looks ahead.
    first, *others = big.network.blocks
    idle, copies = others[:added], [first, *others[added:]]
    for name, module in small.network.named_children():
        if name not in ("blocks", "language_heads"):
            widen(module, getattr(big.network, name))
    for name, buffer in small.network.named_buffers(recurse=False):
        getattr(big.network, name).copy_(buffer)
    heads = small.network.language_heads.values(), big.network.language_heads.values()
    for source, target in zip(*heads, strict=True):
        widen(source, target)
    for source, target in zip(small.network.blocks, copies, strict=True):
        widen(source, target)
        for queries in target.attention.project_in.parameters():
            queries[: shape.dim] *= (old.dim / shape.dim) ** 0.5
    for block in idle:
        feed_forwards = block.feed_forward_in[-1], block.feed_forward_out[-1]
        for layer in *feed_forwards, block.attention.project_out, block.convolution.project_out:
            layer.weight *= TINY
            layer.bias *= TINY
    if idle:
        # Normalising twice changes nothing, as long as the learnt gain and shift come last.
        first.norm, idle[-1].norm = idle[-1].norm, first.norm
    return big


def widen(source: nn.Module, target: nn.Module) -> None:
    """Copy a module into a wider one, in which the copies of an input share its weight."""
    for (name, small), big in zip(source.named_parameters(), target.parameters(), strict=True):
        weights: Tensor = small
        for axis, (old, new) in enumerate(zip(small.shape, big.shape, strict=True)):
            origins = torch.div(torch.arange(new) * old, new, rounding_mode="floor").to(big.device)
            weights = weights.index_select(axis, origins)
            if axis == 1 and weights.dim() == 2 and name.endswith("weight"):
                weights = weights / origins.bincount()[origins]
        big.copy_(weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    source = ModelFolder(args.model)
    check_replaceable(args.out, source.info_file.name)
    with torch.no_grad():
        big = grow(AcousticModel.load(source), ModelConfig())
    with replacing(args.out) as new:
        shutil.copytree(args.model, new, ignore=shutil.ignore_patterns("*.onnx", "config.yaml"))
        big.save(new)
        export_folder(ModelFolder(new), ExportConfig())
    print(f"{args.out}: {sum(weights.numel() for weights in big.network.parameters()):,} weights")


if __name__ == "__main__":
    main()

"""A folder for sherpa-onnx: the streaming network in a layout that it loads, tokens and an HLG."""

import logging
from itertools import zip_longest
from pathlib import Path

import torch
from torch import Tensor, nn

from csasr.errors import CsasrError
from csasr.graph.folders import FolderFormat
from csasr.graph.graph import Graph
from csasr.graph.openfst import rescaled, write_fst
from csasr.model.acoustic import AcousticModel
from csasr.model.onnx_writer import Axes, write_onnx
from csasr.model.streaming import StreamingNetwork
from csasr.model.streaming_export import add_int8, streaming_network
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.streaming_config import ExportConfig

logger = logging.getLogger(__name__)

_FILES = "model.onnx", "model.int8.onnx", "tokens.txt", "words.txt", "HLG.fst"
_FOLDER = FolderFormat("sherpa", 1, _FILES, "Write it again with `csasr export --sherpa`.")
# sherpa-onnx has no setting for these.
_ITS_BEAM, _ITS_FRAME_RATE = 16, 25
_ITS_BAND = (20, 3600)  # Hz, by default.
_CALLS = {0: "calls"}


class _ZipformerLayout(nn.Module):
    """Takes and returns whole caches, as sherpa-onnx does for a streaming Zipformer with CTC.

    That loader, unlike NeMo's, computes Kaldi's filterbanks. It keeps six states for each layer,
    of sizes that the metadata gives. The first holds a convolution's past, the last two the rings,
    and the others are tiny and pass through.
    """

    def __init__(self, streaming: StreamingNetwork, sharpness: float) -> None:
        super().__init__()
        self.streaming, self.sharpness = streaming, sharpness
        heads, _, head_dim = streaming.ring_shape
        self._row = streaming.chunking.chunk * head_dim
        rings = [(heads * streaming.ring_chunks, self._row)] * (streaming.num_rings // 2)
        self.layers = [
            (past or 1, *(ring or (2, 1)))
            for past, ring in zip_longest(streaming.past_sizes, rings)
        ]

    def metadata(self) -> dict[str, str]:
        pasts, rows, sizes = zip(*self.layers, strict=True)
        lists = {"query_head_dims": pasts, "encoder_dims": rows}
        lists["cnn_module_kernels"] = tuple(2 * size for size in sizes)
        for name in "num_encoder_layers", "num_heads", "value_head_dims", "left_context_len":
            lists[name] = (1,) * len(rows)
        return {name: ",".join(map(str, values)) for name, values in lists.items()}

    def states(self, calls: int) -> list[tuple[Tensor, Axes]]:
        """Return zeros for each state, and which of its axes counts the calls."""
        states = []
        for past, rows, size in self.layers:
            for rest in (past,), (1, 3 * rows // 4), (1,), (1,):
                states.append((torch.zeros(1, calls, *rest), {1: "calls"}))
            states += [(torch.zeros(calls, rows, size), _CALLS) for _ in range(2)]
        # Then come the state of Zipformer's subsampling, and the count of steps.
        return [*states, (torch.zeros(calls, 128, 3, 19), _CALLS), (torch.arange(calls), _CALLS)]

    def forward(self, features: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
        streaming, (*states, steps) = self.streaming, inputs
        rings = [6 * (ring // 2) + 4 + ring % 2 for ring in range(streaming.num_rings)]
        pasts = {6 * layer: size for layer, size in enumerate(streaming.past_sizes)}
        scores, chunks, new_pasts = streaming(
            features,
            [states[place].view(-1, *streaming.ring_shape) for place in rings],
            [states[place].view(-1, 1, size) for place, size in pasts.items()],
            steps,
        )
        heads, ring_chunks = streaming.ring_shape[0], streaming.ring_chunks
        oldest = torch.arange(heads) * ring_chunks + steps[:, None] % ring_chunks
        rows = torch.arange(steps.shape[0])[:, None], oldest
        new = [state + 0 for state in states]  # An input cannot also be an output.
        for place, chunk in zip(rings, chunks, strict=True):
            new[place] = states[place].index_put(rows, chunk.reshape(-1, heads, self._row))
        for place, past in zip(pasts, new_pasts, strict=True):
            new[place] = past.view(1, -1, pasts[place])
        return self.sharpness * scores, *new, steps + 1


def _check_inputs(folder: ModelFolder) -> None:
    config = folder.info.config
    if config.encoder or config.prosody:
        inputs = "a pretrained front end" if config.encoder else "pitch and rate inputs"
        raise CsasrError(
            f"{folder.path} has {inputs}, and sherpa-onnx computes only filterbanks. "
            "Train a model without `model.encoder` and `model.prosody`, or use `csasr serve`."
        )


def export_sherpa(
    folder: ModelFolder, graph: Graph, config: ExportConfig, out: Path, beam: float
) -> None:
    """Write the folder. Scores and costs are scaled alike, which makes its fixed beam `beam`."""
    _check_inputs(folder)
    if folder.info.frame_rate != _ITS_FRAME_RATE:
        logger.warning("sherpa-onnx assumes 40 ms frames: its times will be twice too long.")
    sharpness, scales, fbank = _ITS_BEAM / beam, graph.scales, folder.info.config.fbank
    if (band := (fbank.low_freq, fbank.high_freq)) != _ITS_BAND:
        logger.warning("Set sherpa-onnx's low_freq and high_freq to this model's %g and %g.", *band)
    with _FOLDER.writing(out) as new:
        _write_networks(folder, config, sharpness, new)
        hlg = rescaled(graph.fst, sharpness * scales.lm_scale, sharpness * scales.word_bonus)
        write_fst(hlg, new / "HLG.fst")
        for name, symbols in ("tokens.txt", folder.tokens.pieces), ("words.txt", graph.words):
            lines = (f"{symbol} {label}\n" for label, symbol in enumerate(symbols))
            (new / name).write_bytes("".join(lines).encode())
        features = {"sampling_rate": fbank.sample_rate, "feature_dim": fbank.num_bins}
        features |= fbank.model_dump(include={"low_freq", "high_freq"})
        _FOLDER.write_header(new, folder.tokens.digest, {"features": features})


def _write_networks(folder: ModelFolder, config: ExportConfig, sharpness: float, out: Path) -> None:
    streaming = streaming_network(AcousticModel.load(folder).network, folder, config)
    layout, info = _ZipformerLayout(streaming, sharpness), folder.info
    states = {f"state{place}": state for place, state in enumerate(layout.states(2))}
    inputs = {"features": (torch.zeros(2, streaming.window, info.feature_width), _CALLS)} | states
    outputs = {"log_probs": _CALLS} | {f"new_{name}": axes for name, (_, axes) in states.items()}
    write_onnx(layout, inputs, outputs, out / "model.onnx")
    shift = streaming.chunking.chunk * info.stride
    metadata = layout.metadata() | {"T": streaming.window, "decode_chunk_len": shift}
    add_int8(out / "model.onnx", out / "model.int8.onnx", metadata)

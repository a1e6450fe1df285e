"""Converting a Whisper model of the hub, or of a folder, without torch."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tqdm import trange

from csasr.audio.reading import read_audio
from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.runtime.config import EncoderConfig
from csasr.runtime.graph_writer import GraphWriter
from csasr.runtime.hub import model_file
from csasr.runtime.session import open_session
from csasr.runtime.whisper.mel import MAX_FRAMES, log_mel
from csasr.runtime.whisper.network import PADDING_PARTS, WhisperNetwork
from csasr.runtime.whisper.padding import FIRST_FRAME, summarise

_SENTENCE = Path(__file__).with_name("sentence.flac")  # Synthetic.


def convert_encoder(config: EncoderConfig, network_file: Path, padding_file: Path) -> None:
    """Write both files, and the weights beside them, into a folder that exists."""
    shape_file = model_file(config.name, "config.json")
    try:
        shape = json.loads(read_text(shape_file))
    except ValueError as error:
        raise CsasrError(f"{shape_file} is damaged: delete it and download it again.") from error
    if shape.get("model_type") != "whisper":
        raise CsasrError(f"{config.name} is not a Whisper model. Try openai/whisper-small.")
    layers = min(config.layers or shape["encoder_layers"], shape["encoder_layers"])
    heads, source = shape["encoder_attention_heads"], model_file(config.name, "model.safetensors")

    def weight(name: str) -> NDArray[np.float32]:
        try:
            # Opened anew each time, or all that was read would stay in memory.
            with safe_open(source, "np") as file:
                return file.get_tensor(f"model.encoder.{name}").astype(np.float32)
        except SafetensorError as error:
            raise CsasrError(f"{source} is damaged: delete it and download it again.") from error

    graph = GraphWriter(network_file.parent)
    network = WhisperNetwork(graph, weight, heads)
    x = network.embed()
    for number in trange(layers, desc="Converting", unit="layer", leave=False, disable=None):
        x = network.layer(x, number)
    network.finish(x)
    names = [f"{part}{number}" for number in range(layers) for part in PADDING_PARTS]
    graph.save(network_file.name, ["mel", *names], ["features"])

    # One sentence with all its padding, and no summary, shows what the summary should hold.
    tapped = [f"own_{name}" for name in names if not name.startswith("weights")]
    probe = graph.save("probe.onnx", ["mel", *names], tapped)
    nothing = np.zeros((heads, 1, shape["d_model"] // heads), np.float32)
    inputs = dict(zip(names, [nothing, nothing, nothing[..., :1] - 1e4] * layers, strict=True))
    bins = shape["num_mel_bins"]
    inputs["mel"] = log_mel(read_audio(_SENTENCE)[0], bins, MAX_FRAMES)
    seen = [own[:, FIRST_FRAME:] for own in open_session(probe).run(tapped, inputs)]
    probe.unlink()
    parts = (part for pair in zip(seen[::2], seen[1::2], strict=True) for part in summarise(*pair))
    np.savez(padding_file, bins=bins, **dict(zip(names, parts, strict=True)))

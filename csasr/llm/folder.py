"""A trained LLM's folder. It holds only the trained weights, and names the pretrained models."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.graph.scales import Scales
from csasr.llm.config import LlmModelConfig, LlmPassConfig
from csasr.llm.network import SpeechLlm
from csasr.llm.pretrained import check_models
from csasr.training.checkpoint import trained_state

INFO_FILE, WEIGHTS_FILE = "llm.json", "llm.safetensors"
SCORES = ("llm", "llm_text")
"""A path's log-probability given the list: with the speech, and without it."""


class TunedScales(BaseModel):
    """The scales that won on dev, and those of the first pass whose lattices they won on."""

    first_pass: Scales
    second_pass: Scales

    def following(self, first: Scales) -> Scales:
        """Return the scales for any first pass's lattices, changed by as much as on dev."""
        was, tuned = self.first_pass, self.second_pass
        ratio = first.lm_scale / was.lm_scale if was.lm_scale else 1.0
        added = {name: ratio * tuned.weight(name) for name in SCORES}
        return replace(
            tuned,
            lm_scale=ratio * tuned.lm_scale,
            word_bonus=first.word_bonus + tuned.word_bonus - was.word_bonus,
            weights={**first.weights, **added},
        )


class LlmInfo(BaseModel):
    format_version: Literal[1] = 1
    model: LlmModelConfig
    second_pass: LlmPassConfig
    scales: TunedScales
    lm_checksum: int
    new_words: list[str]


def save_llm(
    folder: Path, network: SpeechLlm, settings: LlmPassConfig, scales: TunedScales
) -> None:
    """Write into a folder that exists."""
    model = network.config
    encoder = model.encoder.model_copy(update={"name": _anywhere(model.encoder.name)})
    info = LlmInfo(
        model=model.model_copy(update={"name": _anywhere(model.name), "encoder": encoder}),
        second_pass=settings,
        scales=scales,
        lm_checksum=_checksum(network),
        new_words=list(network.vocabulary.new_words),
    )
    (folder / INFO_FILE).write_text(info.model_dump_json(indent=1), encoding="utf-8")
    weights = {name: own.cpu().contiguous() for name, own in trained_state(network).items()}
    save_file(weights, folder / WEIGHTS_FILE)


def read_llm(folder: Path) -> tuple[SpeechLlm, LlmInfo]:
    if not (folder / INFO_FILE).is_file():
        raise CsasrError(
            f"{folder} has no {INFO_FILE}. Name the exp/llm of a run with the method `llm`."
        )
    try:
        info = LlmInfo.model_validate_json(read_text(folder / INFO_FILE))
    except ValidationError as error:
        first = error.errors()[0]
        raise CsasrError(
            f"{folder / INFO_FILE} is damaged, or from a later csasr: "
            f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from error
    check_models(info.model, training=False)
    network = SpeechLlm(info.model, info.new_words)
    if _checksum(network) != info.lm_checksum:
        raise CsasrError(
            f"{info.model.name} is not the LM that {folder} was trained on. "
            f"Name that LM's folder in {INFO_FILE}, or train again."
        )
    try:
        weights = load_file(folder / WEIGHTS_FILE)
        for name, own in trained_state(network).items():
            own.copy_(weights[name].view(own.shape))
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise CsasrError(f"{folder / WEIGHTS_FILE} is missing, damaged or another's.") from error
    return network, info


def _anywhere(name: str) -> str:
    """A folder has to be found from any working directory."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def _checksum(network: SpeechLlm) -> int:
    """Of some of the LM's embeddings, whatever precision they were loaded in."""
    rows = network.lm.get_input_embeddings().weight[::100].detach().cpu().bfloat16()
    return zlib.crc32(rows.contiguous().view(torch.int16).numpy().data)

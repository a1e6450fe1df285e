"""A model's folder: its files, and what it says of itself."""

from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import Field, ValidationError

from csasr.audio.config import SAMPLE_RATE
from csasr.errors import CsasrError
from csasr.files import crc32, read_text
from csasr.graph.config import SearchConfig
from csasr.graph.scales import Calibration, Scales
from csasr.runtime.config import ModelConfig
from csasr.settings import Settings
from csasr.text.spelling import SpellingTable
from csasr.text.tokenizer import Tokenizer
from csasr.text.tokens import TokenTable

FORMAT_VERSION = 1


class ModelInfo(Settings):
    """`model.json`: all that the front end and the network's shape depend on."""

    format_version: int = FORMAT_VERSION
    config: ModelConfig
    token_digest: str
    frame_rate: int = Field(ge=1, le=50)
    feature_width: int = Field(ge=1, le=65_536)
    prior_scale: float  # As in training. Forced alignment uses it.

    @property
    def frame_shift(self) -> float:
        return 1 / self.frame_rate

    @property
    def stride(self) -> int:
        """Feature frames for each output frame."""
        return (50 if self.config.encoder else 100) // self.frame_rate

    @property
    def lag_frames(self) -> int:
        return round(self.config.lag * self.frame_rate)


class Tuning(Settings):
    """`tuning.json`: the decoding settings that won on the dev set."""

    prior_scale: float = 0.0
    lm_scale: float = 0.5
    word_bonus: float = 0.0
    weights: dict[str, float] = Field(default_factory=dict)
    calibration: Calibration = Calibration()
    search: SearchConfig = SearchConfig()

    @property
    def scales(self) -> Scales:
        return Scales(self.lm_scale, self.word_bonus, self.weights, self.calibration)


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.info_file = path / "model.json"
        self.weights_file = path / "model.safetensors"
        self.onnx_file = path / "model.onnx"
        self.streaming_files = {
            "float": path / "streaming.onnx",
            "int8": path / "streaming.int8.onnx",
        }
        self.tuning_file = path / "tuning.json"
        self.spelling_file = path / "spelling.tsv"
        self.lexicon_file = path / "lexicon.txt"
        self.lm_file = path / "lm.npz"

    @cached_property
    def info(self) -> ModelInfo:
        if not self.info_file.is_file():
            raise CsasrError(
                f"{self.path} is not a model folder: it has no {self.info_file.name}. "
                "The recipe leaves one in exp/model."
            )
        info = _read(ModelInfo, self.info_file)
        if info.format_version > FORMAT_VERSION:
            raise CsasrError(f"{self.path} was made by a newer csasr. Upgrade csasr to open it.")
        return info

    @cached_property
    def tokenizer(self) -> Tokenizer:
        digest = self.info.token_digest
        tokenizer = Tokenizer.load(self.path)
        if tokenizer.tokens.digest != digest:
            raise CsasrError(f"{self.path}: the tokenizer is not the one that trained this model.")
        return tokenizer

    @property
    def tokens(self) -> TokenTable:
        return self.tokenizer.tokens

    @cached_property
    def spelling(self) -> SpellingTable:
        return SpellingTable.read(self.spelling_file)

    @property
    def tuning(self) -> Tuning:
        return _read(Tuning, self.tuning_file) if self.tuning_file.exists() else Tuning()

    @property
    def networks(self) -> list[Path]:
        """The files that an export writes. A pretrained front end cannot stream."""
        streams = self.info_file.is_file() and not self.info.config.encoder
        return [self.onnx_file, *(self.streaming_files.values() if streams else ())]

    def export_stamp(self) -> dict[str, str]:
        """Return what an export was made from. A deployed folder may lack the weights."""
        stamp = {
            "format_version": str(FORMAT_VERSION),
            "token_digest": self.info.token_digest,
            "prior_scale": str(self.tuning.prior_scale),
        }
        if self.weights_file.is_file():
            stamp["weights_crc32"] = str(crc32(self.weights_file))
        return stamp

    def check_hears_calls(self) -> None:
        if self.info.config.fbank.sample_rate != SAMPLE_RATE:
            raise CsasrError(
                f"{self.path} is a 16 kHz model, and calls are heard at 8 kHz. "
                "Give it a table of clips with `csasr decode`."
            )

    def exported(self, file: Path) -> Path:
        """Return one of the files that the recipe's last stage adds, or say how to get it."""
        if not file.is_file():
            raise CsasrError(f"{self.path} has no {file.name}. Run the recipe through stage 9.")
        return file


_S = TypeVar("_S", bound=Settings)


def _read(kind: type[_S], path: Path) -> _S:
    try:
        return kind.model_validate_json(read_text(path))
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise CsasrError(f"{path} is damaged, or was made by a newer csasr: {cause}") from error

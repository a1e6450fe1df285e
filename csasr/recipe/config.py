"""The recipe's settings. A relative path starts from the config file's folder."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, field_validator, model_validator

from csasr.baselines.config import BASELINE_METHODS, BaselinesConfig
from csasr.cluster.config import ClusterConfig
from csasr.data.config import AugmentConfig, PrepareConfig
from csasr.graph.config import SearchConfig
from csasr.llm.config import LLM_METHODS, LlmConfig
from csasr.mixing.config import MixingConfig
from csasr.report.config import ReportConfig
from csasr.runtime.config import ModelConfig
from csasr.runtime.streaming_config import ExportConfig
from csasr.settings import Settings
from csasr.text.config import TextConfig
from csasr.training.config import TrainConfig


class DemoConfig(Settings):
    # Utterances in each set.
    train: int = Field(6000, ge=1, le=1_000_000)
    dev: int = Field(150, ge=1, le=100_000)
    test: int = Field(300, ge=1, le=100_000)
    # Of train: the grammar's words in no order. Without them, a network learns patterns by heart.
    word_list_share: float = Field(0.75, ge=0, le=1)
    romanised_share: float = Field(0.2, ge=0, le=1)  # Of the sentences' transcripts.
    snr_db: tuple[float, float] = (5.0, 25.0)  # Of dev and test.


class CorpusConfig(Settings):
    """Your own `source`, or a `script` that makes one, or else the demo's synthetic corpus."""

    # Anything that `csasr prepare` reads. Dev and test are split from it if it has none.
    source: Path | None = None
    # More sets by name, which are decoded and scored. `dev` and `test` replace the corpus's own.
    # One called `train-<anything>` is added to train, once dev and test have been split from it.
    sets: dict[str, Path] = Field(default_factory=dict)
    # A Python script, run with `--out`, `--download` and `--key=value` for each path and option.
    script: Path | None = None
    script_paths: dict[str, Path] = Field(default_factory=dict)
    script_options: dict[str, int | float | str] = Field(default_factory=dict)
    # Code-switched text and speech, made by phrase mixing: alone, or added to `source`.
    mixing: MixingConfig | None = None
    demo: DemoConfig = DemoConfig()

    @model_validator(mode="after")
    def _refuse_two_corpora(self) -> "CorpusConfig":
        if self.script and (self.source or self.mixing):
            other = "source" if self.source else "mixing"
            raise ValueError(f"set either {other} or script, not both")
        return self


class LmConfig(Settings):
    # Domain text, a sentence to a line. Each file's LM is mixed with the training transcripts'.
    text: list[Path] = Field(default_factory=list)
    # False leaves out `text` and the corpus's own `lm-*.txt`, to show what they buy.
    domain_text: bool = True
    # A model folder whose LM is mixed in too, so that a fine-tuned model keeps its words.
    base_model: Path | None = None
    order: int = Field(3, ge=1, le=9)  # In HLG.
    rescoring_order: int = Field(4, ge=1, le=9)
    token_order: int = Field(5, ge=1, le=9)  # For shallow fusion.
    prune: float = Field(0.0, ge=0)  # The entropy threshold for the LMs that become graphs.

    @field_validator("text", mode="before")
    @classmethod
    def _allow_one_file(cls, text: Any) -> Any:
        return [text] if isinstance(text, str) else text

    @field_validator("text")
    @classmethod
    def _refuse_folders(cls, text: list[Path]) -> list[Path]:
        for path in text:
            if path.is_absolute() and path.is_dir():
                raise ValueError(f"{path} is a folder. List its text files")
        return text


Method = Literal[
    "ctc-greedy-search",
    "ctc-decoding",
    "shallow-fusion",
    "1best",
    "1best-hotwords",
    "nbest",
    "nbest-rescoring",
    "whole-lattice-rescoring",
    "mbr",
    "nbest-oracle",
    "lattice-oracle",
    "monolingual",
    "cascade",
    "llm",
    "llm-hb",
]


class ChunkingConfig(Settings):
    """Attention as in a live call, in seconds. A pretrained front end still hears the whole cut."""

    chunk: float = Field(0.16, ge=0.04, le=30)
    history: float = Field(1.28, ge=0, le=30)
    look_ahead: float = Field(0.0, ge=0, le=2)


class DecodeConfig(Settings):
    # `1best-hotwords` runs only if there is a list. Only `shallow-fusion` needs the token graph.
    # `monolingual`, `cascade`, `llm` and `llm-hb` train networks of their own.
    methods: list[Method] = Field(
        [own for own in get_args(Method) if own not in (*BASELINE_METHODS, *LLM_METHODS)],
        min_length=1,
    )
    # Of `1best`. `k2` gives way to `own`, the search of `csasr transcribe`, if it is not installed.
    engine: Literal["k2", "own"] = "k2"
    search: SearchConfig = SearchConfig()
    chunking: ChunkingConfig | None = None  # Unset, the network hears each cut whole.
    density: float = Field(30.0, ge=1)  # The most arcs for each word in the saved lattices.
    num_paths: int = Field(100, ge=1, le=10_000)  # In an n-best list.
    # Each of these is tried on dev.
    prior_scales: list[Annotated[float, Field(ge=0, le=1)]] = Field([0.0, 0.3], min_length=1)
    # Tuning starts at the middle value, and stays between the least and the most.
    lm_scales: list[Annotated[float, Field(gt=0)]] = Field([0.1, 0.7, 3.0], min_length=1)
    word_bonuses: list[float] = Field([-8.0, 0.0, 8.0], min_length=1)

    @property
    def has_baselines(self) -> bool:
        return any(method in BASELINE_METHODS for method in self.methods)

    @property
    def has_llm(self) -> bool:
        return any(method in LLM_METHODS for method in self.methods)


class ScoreConfig(Settings):
    hotwords: Path | None = None  # The list of `1best-hotwords`, and of B-MER and U-MER.
    # For a set of the corpus, others' WERs by system, to print beside ours on untouched references.
    published: dict[str, dict[str, float]] = Field(default_factory=dict)


class RecipeConfig(Settings):
    estimate: bool = False  # Before the cuts are made, work out the run's time and disk.
    corpus: CorpusConfig = CorpusConfig()
    prepare: PrepareConfig = PrepareConfig()
    text: TextConfig = TextConfig()
    augment: AugmentConfig = AugmentConfig()
    model: ModelConfig = ModelConfig()
    train: TrainConfig = TrainConfig()
    lm: LmConfig = LmConfig()
    decode: DecodeConfig = DecodeConfig()
    baselines: BaselinesConfig = BaselinesConfig()
    llm: LlmConfig = LlmConfig()
    score: ScoreConfig = ScoreConfig()
    report: ReportConfig = ReportConfig()
    export: ExportConfig = ExportConfig()
    cluster: ClusterConfig = ClusterConfig()

    @model_validator(mode="after")
    def _check_rates(self) -> "RecipeConfig":
        if self.prepare.sample_rate != self.model.fbank.sample_rate:
            raise ValueError("prepare.sample_rate and model.fbank.sample_rate must be the same")
        if self.prepare.sample_rate != 8000 and self.corpus.mixing:
            raise ValueError("corpus.mixing makes 8 kHz speech, so it needs a sample_rate of 8000")
        if self.prepare.sample_rate != 8000 and self.decode.has_llm:
            raise ValueError("the methods llm and llm-hb need a sample_rate of 8000")
        return self

"""The systems that `whisper.py` compares, behind one interface."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import csasr
from csasr.audio.reading import SAMPLE_RATE, Samples, resample
from csasr.cores import usable_cores
from csasr.files import replacing
from csasr.recipe.fingerprint import fingerprint
from csasr.runtime.named_models import open_model


@dataclass
class Csasr:
    model: Path | None
    graph: Path | None
    name = "csasr"

    @cached_property
    def key(self) -> str:
        """Saved hypotheses hold only for this model, graph and code."""
        code = sorted(Path(csasr.__file__).parent.rglob("*.py"))
        return f"csasr-{fingerprint([open_model(self.model).path, self.graph, *code])[:12]}"

    @cached_property
    def _recognizer(self) -> csasr.Recognizer:
        return csasr.Recognizer.load(self.model, self.graph)

    def hypotheses(self, samples: Samples, names: Sequence[str] | None) -> dict[str, str]:
        return {"": self._recognizer.transcribe(samples, names).text}

    def text_of_noise(self, samples: Samples) -> str:
        return self._recognizer.transcribe(samples).text

    def load_for_speed(self, is_long: bool) -> Any:
        recognizer = csasr.Recognizer.load(self.model, self.graph, workers=None if is_long else 1)
        return lambda path: recognizer.transcribe(path).text


@dataclass
class Whisper:
    """faster-whisper in int8. Each part of the benchmark gives it its best settings."""

    size: str
    work: Path

    def __post_init__(self) -> None:
        self.name = self.key = f"whisper-{self.size}"
        self._encoded: dict[bytes, Any] = {}

    def convert(self) -> Path:
        folder, source = self.work / self.name, f"openai/{self.name}"
        if not folder.exists():
            from ctranslate2.converters import TransformersConverter

            class Converter(TransformersConverter):
                def load_model(self, model_class: Any, name: str, **options: Any) -> Any:
                    # Before 4.56, transformers knows this option only by its older name.
                    options["torch_dtype"] = options.pop("dtype", None)
                    return model_class.from_pretrained(name, **options)

            copied = ["tokenizer.json", "preprocessor_config.json"]
            with replacing(folder) as new:
                Converter(source, copy_files=copied).convert(str(new), quantization="int8")
        return folder

    def hypotheses(self, samples: Samples, names: Sequence[str] | None) -> dict[str, str]:
        """Decode by its defaults (a beam of 5, with fallback) as Hindi and as what it detects."""
        model, wide = self._sharing_model, resample(samples, SAMPLE_RATE, 16000)
        features = model.feature_extractor(wide)[..., :-1]
        detected = model.detect_language(features=features)[0]
        prompt = names and ", ".join(names)
        texts = {
            language: _text(model.transcribe(wide, language, hotwords=prompt))
            for language in {"hi", detected}
        }
        return {"hi": texts["hi"], "auto": texts[detected]}

    def text_of_noise(self, samples: Samples) -> str:
        wide = resample(samples, SAMPLE_RATE, 16000)
        return _text(self._sharing_model.transcribe(wide, "hi", vad_filter=True))

    def load_for_speed(self, is_long: bool) -> Any:
        """Its fastest: greedy, without fallback, times, language detection or pauses."""
        model = self._load()
        fast = {"beam_size": 1, "temperature": 0, "without_timestamps": True, "vad_filter": is_long}
        return lambda path: _text(
            model.transcribe(str(path), "hi", condition_on_previous_text=False, **fast)
        )

    def _load(self) -> Any:
        from faster_whisper import WhisperModel

        return WhisperModel(str(self.convert()), "cpu", 0, "int8", cpu_threads=usable_cores())

    @cached_property
    def _sharing_model(self) -> Any:
        """A model that encodes a clip once for all languages and prompts."""
        import ctranslate2

        ctranslate2.set_random_seed(0)
        model = self._load()
        encode = model.encode

        def encode_once(features: np.ndarray) -> Any:
            key = hashlib.sha256(features.tobytes()).digest()
            if key not in self._encoded:
                self._encoded = dict([*self._encoded.items(), (key, encode(features))][-4:])
            return self._encoded[key]

        model.encode = encode_once
        return model


System = Csasr | Whisper


def timed_run(system: System, files: Sequence[Path], is_long: bool) -> dict[str, Any]:
    """Load a system and transcribe files one after another. Call it in a fresh process."""
    started = time.perf_counter()
    transcribe = system.load_for_speed(is_long)
    if not is_long:
        transcribe(files[0])  # What either does only once counts as loading.
    loaded, cpu = time.perf_counter(), time.process_time()
    texts = [transcribe(file) for file in files]
    seconds, cpu = time.perf_counter() - loaded, time.process_time() - cpu
    # Unlike getrusage's figure, this one is not inherited from the parent.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    figures = {"load": loaded - started, "seconds": seconds, "cpu": cpu, "mb": int(peak) / 1024}
    return figures | {"texts": texts}


class Saved:
    """A system's results, each in a file of its own, so that a run can stop and go on."""

    def __init__(self, work: Path, system: System) -> None:
        self._folder = work / "results" / system.key

    def get(self, name: str, samples: Samples, setting: object, compute: Any) -> Any:
        digest = hashlib.sha256(samples.tobytes() + repr(setting).encode()).hexdigest()
        path = self._folder / f"{name}-{digest[:12]}.json"
        if not path.exists():
            result = json.dumps(compute(), ensure_ascii=False)
            with replacing(path) as new:
                new.write_text(result, encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"))


def _text(transcription: tuple[Any, Any]) -> str:
    return " ".join(segment.text.strip() for segment in transcription[0])

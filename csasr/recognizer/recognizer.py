"""Recognition with an exported model. It loads neither torch nor k2."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

from csasr.audio.calls import Audio
from csasr.audio.config import SegmenterConfig
from csasr.audio.reading import AudioError
from csasr.cores import usable_cores
from csasr.errors import CsasrError
from csasr.graph.config import SearchConfig
from csasr.graph.scales import Scales
from csasr.hotwords.bias import Bias, compile_hotwords
from csasr.lattice.rescorer import Rescorer, Turn
from csasr.recognizer.graphs import open_graph
from csasr.recognizer.passages import Passage
from csasr.recognizer.pipeline import Pipeline
from csasr.results import Transcript, Word
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from csasr.runtime.onnx_model import OnnxModel
from csasr.search.decoder import Decoder
from csasr.text.hotwords import Hotword
from csasr.text.output import OutputScript, check_script, write_as

Hotwords = Iterable[str | Hotword] | str | Path | Bias
"""Phrases, the path of a file of them, or what `Recognizer.compile_hotwords` returned."""

# Each segment in the network takes memory of its own. Further cores help with those segments.
_MAX_WORKERS = 4
_RESCORED_AT_ONCE, _TURNS_OF_CONTEXT = 8, 8


class Recognizer:
    """Several threads may use one at once. They then share its cores."""

    def __init__(
        self,
        model: ModelFolder,
        pipeline: Pipeline,
        rescorer: Rescorer | None = None,
        scales: Scales | None = None,
    ) -> None:
        self._model, self._pipeline = model, pipeline
        self._rescorer, self._scales = rescorer, scales

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        graph: str | Path | None = None,
        search: SearchConfig | None = None,
        *,
        rescorer: Rescorer | None = None,
        scales: Scales | None = None,
        segmenter: SegmenterConfig | None = None,
        threads: int | None = None,
        workers: int | None = None,
        wait: bool = True,
    ) -> "Recognizer":
        """Open a model: by default the starter model, with the graph of its own LM.

        Args:
            scales: Those tuned for the rescorer. The search keeps the graph's, as in tuning.
            threads: How many cores to use. All, by default.
            workers: How many segments are in the network at once. With 1, a lone short clip gets
                every core and is done soonest. The default gets through the most audio.
            wait: If false, return while the network and the graph load. Their errors then come
                from the first use.
        """
        threads = usable_cores() if threads is None else threads
        workers = min(threads, _MAX_WORKERS if workers is None else workers)
        if workers < 1:
            raise CsasrError("Recognition needs at least 1 thread and 1 worker.")
        if scales and not rescorer:
            raise CsasrError("These scales are for a rescorer. Save a search's in its graph.")
        folder = open_model(model)
        tokens, config = folder.tokens, search or folder.tuning.search

        def load_decoder() -> Decoder:
            hlg = open_graph(folder, Path(graph) if graph else None)
            return Decoder(hlg, tokens, config, folder.info.frame_shift)

        loaders = ThreadPoolExecutor(2)
        # The workers share one session, whose other threads help whichever of them is in it.
        network = loaders.submit(OnnxModel, folder, threads - workers + 1)
        decoder = loaders.submit(load_decoder)
        loaders.shutdown(wait=False)
        pool = ThreadPoolExecutor(workers)
        pipeline = Pipeline(network, decoder, segmenter or SegmenterConfig(), pool, workers)
        if wait:
            pipeline.wait()
        return cls(folder, pipeline, rescorer, scales)

    def compile_hotwords(self, hotwords: Hotwords | None) -> Bias | None:
        """Return a list in the form that the search takes, to use it many times."""
        if hotwords is None or isinstance(hotwords, Bias):
            return hotwords
        if isinstance(hotwords, str) and not Path(hotwords).exists():
            raise CsasrError(f"{hotwords}: no such file of hotwords. Give phrases as a list.")
        phrases = Path(hotwords) if isinstance(hotwords, str) else hotwords
        return compile_hotwords(phrases, self._model)

    def transcribe(
        self,
        audio: Audio,
        hotwords: Hotwords | None = None,
        script: OutputScript = "mixed",
        digits: bool = False,
    ) -> Transcript:
        """Recognise a file, or 8 kHz samples in [-1, 1], in which only one channel has words.

        Args:
            script: "mixed" (Hindi in Devanagari, English in Latin), "latin" or "devanagari".
            digits: Whether to write numbers as digits. Hotwords always stay as they were given.
        """
        channels = self.transcribe_channels(audio, hotwords, script, digits)
        spoken = [transcript for transcript in channels.values() if transcript.words]
        if len(spoken) > 1:
            raise CsasrError("The audio's channels differ. Use transcribe_channels to get each.")
        return spoken[0] if spoken else Transcript()

    def transcribe_channels(
        self,
        audio: Audio,
        hotwords: Hotwords | None = None,
        script: OutputScript = "mixed",
        digits: bool = False,
    ) -> dict[int, Transcript]:
        """Recognise each channel of a file or of (channels, samples), except copies of another."""
        [result] = self.transcribe_many([audio], hotwords, script, digits)
        if isinstance(result, AudioError):
            raise result
        return result

    def transcribe_many(
        self,
        calls: Iterable[Audio],
        hotwords: Hotwords | None = None,
        script: OutputScript = "mixed",
        digits: bool = False,
    ) -> Iterator[dict[int, Transcript] | AudioError]:
        """Yield each call's channels in order, or a broken file's error. Several run at once."""
        check_script(script)
        bias = self.compile_hotwords(hotwords)
        kept = [phrase.words for phrase in bias.phrases] if bias else []
        for channels, passages in self._pipeline.run(calls, bias):
            words: dict[int, list[Word]] = {channel: [] for channel in channels}
            try:
                for passage in self._rescored(passages):
                    words[passage.channel] += passage.transcript.words
            except AudioError as error:
                yield error
                continue
            yield {
                channel: write_as(Transcript(tuple(own)), script, digits, kept)
                for channel, own in words.items()
            }

    def passages(self, audio: Audio, hotwords: Hotwords | None = None) -> Iterator[Passage]:
        """Yield each segment's lattice and words as they come, each channel's in time order."""
        for _, passages in self._pipeline.run([audio], self.compile_hotwords(hotwords)):
            yield from self._rescored(passages)

    def _rescored(self, passages: Iterator[Passage]) -> Iterator[Passage]:
        if self._rescorer is None:
            yield from passages
            return
        context: deque[str] = deque(maxlen=_TURNS_OF_CONTEXT)
        while batch := list(islice(passages, _RESCORED_AT_ONCE)):
            turns = []
            for passage in batch:
                id = f"{passage.channel}-{passage.start:.2f}"
                turns.append(Turn(id, passage.lattice, tuple(context)))
                context.append(passage.transcript.text)
            for passage, lattice in zip(batch, self._rescorer(turns), strict=True):
                weighted = replace(lattice, scales=self._scales or lattice.scales)
                yield Passage.of(passage.channel, passage.start, weighted)

"""Recognition with an exported model. It loads neither torch nor k2."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from csasr.audio.calls import Audio
from csasr.audio.config import SegmenterConfig
from csasr.audio.packets import Encoding, PacketQueue
from csasr.audio.reading import SAMPLE_RATE, AudioError
from csasr.cores import usable_cores
from csasr.errors import CsasrError
from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.hotwords.bias import Bias, Hotwords, as_bias
from csasr.lattice.rescorer import Rescorer
from csasr.recognizer.graphs import open_graph
from csasr.recognizer.live.announcer import Announcer
from csasr.recognizer.live.channel import Channel
from csasr.recognizer.live.config import StreamConfig
from csasr.recognizer.live.stream import Stream
from csasr.recognizer.live.writer import Writer
from csasr.recognizer.networks import Networks, in_background
from csasr.recognizer.passages import HeardPassage
from csasr.recognizer.pipeline import Pipeline
from csasr.recognizer.second_pass import SecondPass
from csasr.results import Transcript, Word
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from csasr.runtime.streaming_config import Precision
from csasr.search.decoder import Decoder
from csasr.text.output import OutputScript, check_script, write_as

# Each segment in the network takes memory of its own. Further cores help with those segments.
_MAX_WORKERS = 4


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
        graph: str | Path | Graph | None = None,
        search: SearchConfig | None = None,
        *,
        rescorer: Rescorer | None = None,
        scales: Scales | None = None,
        segmenter: SegmenterConfig | None = None,
        threads: int | None = None,
        workers: int | None = None,
        wait: bool = True,
        live: bool = False,
        precision: Precision = "int8",
    ) -> "Recognizer":
        """Open a model: by default the starter model, with the graph of its own LM.

        Args:
            scales: Those tuned for the rescorer. The search keeps the graph's, as in tuning.
            threads: How many cores to use. All, by default.
            workers: How many segments are in the network at once. With 1, a lone short clip gets
                every core and is done soonest. The default gets through the most audio.
            wait: If false, return while the network and the graph load. Their errors then come
                from the first use.
            live: Whether to load the network for `stream` first, and the other only if need be.
            precision: Of the streaming network: "int8" or "float".
        """
        threads = usable_cores() if threads is None else threads
        workers = min(threads, _MAX_WORKERS if workers is None else workers)
        if workers < 1:
            raise CsasrError("Recognition needs at least 1 thread and 1 worker.")
        if scales and not rescorer:
            raise CsasrError("These scales are for a rescorer. Save a search's in its graph.")
        folder = open_model(model)
        decoder = _load_decoder(folder, graph, search or folder.tuning.search)
        # The workers share one session, whose other threads help whichever of them is in it.
        networks = Networks(folder, threads - workers + 1, precision, live)
        pool = ThreadPoolExecutor(workers)
        pipeline = Pipeline(networks, decoder, segmenter or SegmenterConfig(), pool, workers)
        if wait:
            pipeline.wait()
        return cls(folder, pipeline, rescorer, scales)

    def with_graph(self, graph: str | Path | Graph | None) -> "Recognizer":
        """Return a recognizer that shares this one's networks and settings, but for the graph."""
        decoder = _load_decoder(self._model, graph, self._pipeline.decoder.result().config)
        pipeline = replace(self._pipeline, decoder=decoder)
        pipeline.wait()
        return Recognizer(self._model, pipeline, self._rescorer, self._scales)

    @property
    def model(self) -> ModelFolder:
        return self._model

    @property
    def streams_natively(self) -> bool:
        """Whether a stream goes through the network once, in chunks. If not, it costs far more."""
        return self._model.info.config.encoder is None

    def compile_hotwords(self, hotwords: Hotwords | None) -> Bias | None:
        """Return a list in the form that the search takes, to use it many times."""
        bias = as_bias(hotwords, self._model)
        if bias is not None and bias is not hotwords and self._pipeline.decoder.done():
            # The first search with it would do this otherwise, and hold up other live calls.
            self._pipeline.decoder.result().vocabulary.known(bias)
        return bias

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
                for passage in self._rescored(passages, bias):
                    words[passage.channel] += passage.transcript.words
            except AudioError as error:
                yield error
                continue
            yield {
                channel: write_as(Transcript(tuple(own)), script, digits, kept)
                for channel, own in words.items()
            }

    def passages(self, audio: Audio, hotwords: Hotwords | None = None) -> Iterator[HeardPassage]:
        """Yield each segment's lattice and words as they come, each channel's in time order."""
        bias = self.compile_hotwords(hotwords)
        for _, passages in self._pipeline.run([audio], bias):
            yield from self._rescored(passages, bias)

    def stream(
        self,
        hotwords: Hotwords | None = None,
        script: OutputScript = "mixed",
        digits: bool = False,
        *,
        sample_rate: int = SAMPLE_RATE,
        encoding: Encoding = "pcm16",
        config: StreamConfig | None = None,
        drafts: bool = False,
    ) -> Stream:
        """Start to recognise one live channel.

        Args:
            digits: Whether finals have numbers as digits. Partial results have them as words.
            encoding: Of packets that are bytes: "pcm16" (little-endian), "mulaw" or "alaw".
            drafts: Whether to give a `Draft` in place of a rescored final, and not to wait.
        """
        check_script(script)
        config = config or StreamConfig()
        announcer = Announcer(
            Writer(script, digits, config.alternatives), self._second_pass(), drafts
        )
        packets, decoder = PacketQueue(sample_rate, encoding), self._pipeline.decoder.result()
        channel = Channel(packets, self._pipeline.networks.scorers(), decoder, announcer, config)
        stream = Stream(channel, self.compile_hotwords)
        stream.set_hotwords(hotwords)
        return stream

    def _second_pass(self) -> SecondPass | None:
        if self._rescorer is None:
            return None
        return SecondPass(self._rescorer, self._scales, self._model.tokens)

    def _rescored(
        self, passages: Iterator[HeardPassage], bias: Bias | None
    ) -> Iterator[HeardPassage]:
        second_pass = self._second_pass()
        return second_pass.over(passages, bias) if second_pass else passages


def _load_decoder(
    model: ModelFolder, graph: str | Path | Graph | None, config: SearchConfig
) -> Future[Decoder]:
    tokens, shift = model.tokens, model.info.frame_shift
    return in_background(lambda: Decoder(open_graph(model, graph), tokens, config, shift))

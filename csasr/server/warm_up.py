"""A rehearsal before the first call: it loads all that is lazy, and times this machine."""

from importlib.resources import files
from pathlib import Path
from time import monotonic, process_time

from csasr.audio.reading import SAMPLE_RATE, read_audio, to_pcm16
from csasr.recognizer.live.batch import advance
from csasr.recognizer.live.events import Draft
from csasr.recognizer.live.stream import Stream
from csasr.recognizer.recognizer import Recognizer
from csasr.results import Transcript, Word
from csasr.server.load import Cost
from csasr.text.output import SCRIPTS, write_as

_SENTENCE = Path(str(files("csasr.runtime.whisper") / "sentence.flac"))
_PACKET_BYTES = 320
_WARM_SECONDS, _TIMED_SECONDS, _BATCH = 1.0, 1.5, 5
# A network that re-encodes hears a long turn in windows, which overlap by half.
_PASSES = 2
# So many hotwords must be matched by sound, which compiles code on its first use.
_PASS_SECONDS, _LONG_LIST = 4.0, 50
_WORDS = Transcript((Word("दस", "hi", 0, 1), Word("card", "en", 1, 2)))


def warm_graph(recognizer: Recognizer) -> None:
    """Write in each script and search with hotwords, which make their tables on first use."""
    for script in SCRIPTS:
        write_as(_WORDS, script, digits=True)
    bias = recognizer.compile_hotwords([word.word for word in _WORDS.words])
    _rehearse(
        [recognizer.stream(bias, drafts=True)], _speech(_WARM_SECONDS)
    )  # The network may load till here.


def rehearsed_cost(recognizer: Recognizer) -> Cost:
    """Return what a warm recognizer takes, in CPU time, which other processes hardly disturb."""
    speech = _speech(_TIMED_SECONDS)
    alone, rounds = _rehearse([recognizer.stream(drafts=True)], speech)
    if not recognizer.streams_natively:
        return Cost(0.0, _PASSES * alone / _TIMED_SECONDS)
    together, _ = _rehearse([recognizer.stream(drafts=True) for _ in range(_BATCH)], speech)
    each = min(max((together - alone) / (_BATCH - 1), together / (2 * _BATCH)), alone)
    return Cost((alone - each) / rounds, each / _TIMED_SECONDS)


def rehearsed_pass(recognizer: Recognizer) -> float:
    """Return the time of a warm second pass for each second of speech, and raise its errors."""
    unheard = recognizer.compile_hotwords([f"name {number}" for number in range(_LONG_LIST)])
    stream = recognizer.stream(unheard, drafts=True)
    events, cost = stream.push(_speech(_PASS_SECONDS)) + stream.finish(), 0.0
    for draft in [event for event in events if isinstance(event, Draft)][:1] * 2:
        began = monotonic()
        draft.revise()
        cost = (monotonic() - began) / (draft.time - draft.start)
    return cost


def _rehearse(streams: list[Stream], speech: bytes) -> tuple[float, int]:
    """Return the CPU seconds and the rounds that the streams take, fed as calls are."""
    began, rounds = process_time(), 0
    for at in range(0, len(speech) + 1, _PACKET_BYTES):
        for stream in streams:
            stream.feed(speech[at : at + _PACKET_BYTES])
            if at + _PACKET_BYTES > len(speech):
                stream.feed_end()
        while ready := [stream for stream in streams if stream.ready]:
            advance(ready, previews=False)
            rounds += 1
    for stream in streams:
        if stream.error:
            raise stream.error
    return process_time() - began, rounds


def _speech(seconds: float) -> bytes:
    return to_pcm16(read_audio(_SENTENCE)[0, : round(seconds * SAMPLE_RATE)]).tobytes()

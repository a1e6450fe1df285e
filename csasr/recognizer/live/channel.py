"""A live channel's turns and utterances.

The detector opens a turn at the start of speech, and a pause ends it. The network hears only
turns. A turn is one utterance, or several if it is long. Audio is taken in steps whose sizes follow
from the audio alone, so finals do not depend on the packets' sizes or on other calls.
"""

from collections import deque
from collections.abc import Callable

from csasr.audio.activity import Activity
from csasr.audio.packets import PacketQueue
from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.hotwords.bias import Bias
from csasr.recognizer.live.announcer import Announcer
from csasr.recognizer.live.config import StreamConfig
from csasr.recognizer.live.scorers import STEP, Scorer, WindowScorer
from csasr.recognizer.live.tape import Tape
from csasr.recognizer.live.utterance import Utterance
from csasr.runtime.windows import LogProbs
from csasr.search.decoder import Decoder

# The samples that a turn keeps on each side of its speech.
_PADDING = 2560
# Hotwords can change, and a long utterance can end, once in this many frames.
_PIECE_FRAMES = 8
_PENDING_LISTS = 64


class Channel:
    """`batch.advance` leads many of these through `take`, `hear` and `search` together.

    Attributes:
        missing: The samples that the next round takes. With 0, it has other work.
        new_hotwords: Lists that wait for the search to reach their second.
    """

    def __init__(
        self,
        packets: PacketQueue,
        start_scorer: Callable[[], Scorer],
        decoder: Decoder,
        announcer: Announcer,
        config: StreamConfig,
    ) -> None:
        self.packets, self.tape, self.announcer = packets, Tape(config), announcer
        self.scorer: Scorer | None = None
        self.missing, self.ended = STEP, False
        self.error: Exception | None = None
        self.new_hotwords: deque[tuple[float, Bias | None]] = deque(maxlen=_PENDING_LISTS)
        self._start_scorer, self._decoder, self._config = start_scorer, decoder, config
        self._utterance: Utterance | None = None
        self._hotwords: Bias | None = None
        self._at_mark = self._is_closing = False
        self._fed_until = 0  # The scorers have had all that they need before this place.

    @property
    def backlog(self) -> float:
        return max(0.0, self.packets.seconds - self._time)

    def take(self) -> Samples | None:
        """Take a step of audio, if there is one, and return the frames for the detector."""
        if not self.missing or not (self.packets.fill(self.missing) or self.packets.at_mark):
            return None
        samples = self.packets.take(self.missing)
        self._at_mark = len(samples) < self.missing
        frames = self.tape.append(samples)
        # While the search finds words, the detector has nothing to add, and is spared.
        speech_end = self._utterance and not self._at_mark and self._utterance.flowing_until
        if speech_end:
            self.tape.skip(speech_end)
        return frames[:0] if speech_end else frames

    def hear(self, activity: list[Activity]) -> None:
        """Open, feed or close the turn, given the detector's view of those frames."""
        tape = self.tape
        tape.judge(activity)
        if tape.onset is None:
            tape.forget_before(tape.judged - _PADDING)
            return
        if self.scorer is None:
            self._fed_until = max(tape.onset - _PADDING, self._fed_until)
            self.scorer = self._start_scorer()
            self._begin_utterance(self._fed_until)
        spare = max(0, tape.end - tape.speech_end - _PADDING)
        self.scorer.feed(tape.samples(self._fed_until, tape.end), spare)
        self._fed_until = tape.end
        is_pause = activity and tape.judged - tape.speech_end >= self._config.pause * SAMPLE_RATE
        if self._at_mark or is_pause:
            self.scorer.close()
            self._is_closing, self._fed_until = True, tape.end - spare

    def search(self, log_probs: LogProbs | None, previews: bool) -> None:
        """Search the scorer's new frames, if it gave any, and announce what has changed."""
        if log_probs is not None:
            for first in range(0, len(log_probs), _PIECE_FRAMES):
                self._search(log_probs[first : first + _PIECE_FRAMES])
        scorer, utterance = self.scorer, self._utterance
        if scorer and utterance and not scorer.is_due:
            if self._is_closing:
                self._end_turn(utterance)
            else:
                if previews and isinstance(scorer, WindowScorer):
                    self._preview(scorer, utterance)
                self.announcer.partial(utterance, self._time)
        if self.scorer:
            self.missing = 0 if self.scorer.is_due else self.scorer.missing
        else:
            self.ended = self._at_mark and self.packets.is_drained
            self.missing, self._at_mark = STEP, False

    def fail(self, error: Exception) -> None:
        self.error, self.ended, self.scorer, self._utterance = error, True, None, None

    @property
    def _time(self) -> float:
        return self.tape.end / SAMPLE_RATE

    def _begin_utterance(self, start: int) -> None:
        self._utterance = Utterance(
            self._decoder,
            self.tape,
            start,
            self._hotwords,
            has_previews=isinstance(self.scorer, WindowScorer),
            second_pass=self.announcer.second_pass,
        )
        self.announcer.keep_spelling(self._hotwords, alone=True)

    def _search(self, log_probs: LogProbs) -> None:
        utterance = self._utterance
        assert utterance, "Only a turn has frames."
        until = utterance.end / SAMPLE_RATE + len(log_probs) * self._decoder.frame_shift
        while self.new_hotwords and self.new_hotwords[0][0] < until:
            _, self._hotwords = self.new_hotwords.popleft()
            self.announcer.keep_spelling(self._hotwords)
        utterance.advance(log_probs, self._hotwords)
        if utterance.is_over(self._config):
            self.announcer.final(utterance, self._time)
            self.tape.forget_before(min(utterance.end, self.tape.judged - _PADDING))
            self._begin_utterance(utterance.end)

    def _preview(self, scorer: WindowScorer, utterance: Utterance) -> None:
        # With more audio waiting, a preview would be out of date before it was made.
        if not self.packets.may_fill(STEP) and (log_probs := scorer.preview()) is not None:
            hotwords = self.new_hotwords[-1][1] if self.new_hotwords else self._hotwords
            self.announcer.keep_spelling(hotwords)
            utterance.preview(log_probs, hotwords)

    def _end_turn(self, utterance: Utterance) -> None:
        spoken_until = round(self.announcer.final(utterance, self._time) * SAMPLE_RATE)
        self._fed_until = max(self._fed_until, min(spoken_until, self.tape.end))
        self.scorer = self._utterance = self.tape.onset = None
        self._is_closing = False

"""Classify, route to the recogniser of each language, and stitch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from csasr.audio.reading import Samples
from csasr.baselines.classifier import WindowClassifier
from csasr.baselines.routing import Floats, smooth, stitch
from csasr.baselines.runs import Segment
from csasr.graph.scales import Scales
from csasr.lattice.lattice import Lattice
from csasr.model.acoustic import AcousticModel
from csasr.model.chunking import Chunking
from csasr.results import Transcript, Word
from csasr.runtime.windows import LogProbs, run_in_windows
from csasr.search.decoder import Decoder


@dataclass(frozen=True)
class Routing:
    """What is tuned on dev. Times are in seconds.

    Attributes:
        window: The length of audio from which the classifier judges each frame.
        switch_cost: The smoothing: what a change of language costs, in nats.
        padding: How much a segment gains on each side. With None, each recogniser decodes the
            whole utterance, and the classifier only chooses between their words.
        throughout: Whether the networks hear the whole utterance, so that only the search is cut.
        softness: A word's claim is the share of it that was routed to its language (at 0), or
            that language's mean posterior over it (at 1).
        trust: How much its recogniser's confidence adds to that claim.
        threshold: The claim that it needs.
        overlap: The share of a word, at each end, that may lie in another word.
        lm_factor, word_bonus: Changes to the scales of every recogniser, for routed audio.
    """

    window: float
    switch_cost: float = 2.0
    padding: float | None = 0.08
    throughout: bool = False
    softness: float = 0.5
    trust: float = 0.5
    threshold: float = 0.4
    overlap: float = 0.25
    lm_factor: float = 1.0
    word_bonus: float = 0.0


@dataclass
class Clip:
    """An utterance, and all that has been worked out for it, so that tuning repeats no work."""

    features: Tensor
    posteriors: Floats  # (windows, frames, 1 + languages)
    whole: dict[str, LogProbs] = field(default_factory=dict)
    lattices: dict[tuple[Segment, bool], Lattice] = field(default_factory=dict)
    words: dict[tuple[Segment, bool, Scales], list[Word]] = field(default_factory=dict)

    @property
    def frames(self) -> int:
        return self.posteriors.shape[1]

    def afresh(self) -> "Clip":
        """Return the clip for recognisers with other scales."""
        return Clip(self.features, self.posteriors)


@dataclass(frozen=True)
class Monolingual:
    """A recogniser of one language."""

    model: AcousticModel
    decoder: Decoder
    chunking: Chunking | None = None
    scales: Scales = field(default_factory=Scales)
    prior_scale: float = 0.0

    def log_probs(
        self, pieces: Sequence[tuple[Clip, Segment]], throughout: bool = False
    ) -> list[LogProbs]:
        if not throughout:
            slices = [own.of(clip.features, self.model.info.stride) for clip, own in pieces]
            return self.model.log_probs_of(slices, self.chunking)
        new = {id(clip): (clip, own.lang) for clip, own in pieces if own.lang not in clip.whole}
        heard = self.model.log_probs_of([clip.features for clip, _ in new.values()], self.chunking)
        for (clip, lang), log_probs in zip(new.values(), heard, strict=True):
            clip.whole[lang] = log_probs
        return [clip.whole[lang][start:end] for clip, (lang, start, end) in pieces]

    def decode(self, pieces: Sequence[tuple[Clip, Segment]], throughout: bool) -> list[Lattice]:
        log_probs = self.log_probs(pieces, throughout)
        scores = [self.model.search_scores(own, self.prior_scale) for own in log_probs]
        return self.decoder.decode(scores, self.scales)


@dataclass(frozen=True)
class Cascade:
    classifier: WindowClassifier
    recognisers: Mapping[str, Monolingual]  # In the order of the classifier's languages.

    @property
    def windows(self) -> list[float]:
        info = self.classifier.info
        return [(2 * reach + 1) / info.frame_rate for reach in self.classifier.reaches]

    def hear(self, waves: Sequence[Samples]) -> list[Clip]:
        """Run the front end, once for all the recognisers, and the classifier."""
        front_end = next(iter(self.recognisers.values())).model.front_end
        info = self.classifier.info

        def encode(windows: Sequence[Samples]) -> list[Floats]:
            return [own.numpy() for own in front_end(windows)]

        heard = run_in_windows(encode, waves, info.frame_rate * info.stride, info.feature_width)
        return [Clip(own, self.classifier.posteriors(own)) for own in map(torch.from_numpy, heard)]

    def language(self, clip: Clip, window: float) -> str:
        """Return the language that the classifier hears most of."""
        totals = clip.posteriors[self.windows.index(window), :, 1:].sum(axis=0)
        return self.classifier.languages[totals.argmax()]

    def monolingual(self, clips: Sequence[Clip], window: float) -> list[Transcript]:
        """Give each whole utterance to the recogniser of its main language."""
        wholes = [[Segment(self.language(clip, window), 0, clip.frames)] for clip in clips]
        heard = self._recognise(clips, wholes, Routing(window))
        return [Transcript(tuple(words)) for words in heard]

    def route(self, clip: Clip, routing: Routing) -> list[Segment]:
        posteriors = clip.posteriors[self.windows.index(routing.window)]
        found = smooth(posteriors, routing.switch_cost)
        return [Segment(self.classifier.languages[lang], *span) for lang, *span in found]

    def transcribe(self, clips: Sequence[Clip], routing: Routing) -> list[Transcript]:
        routes = [self.route(clip, routing) for clip in clips]
        padded = [self._padded(*pair, routing.padding) for pair in zip(clips, routes, strict=True)]
        heard = self._recognise(clips, padded, routing)
        return [
            stitch(list(self._weigh(clip, route, words, routing)), routing.overlap)
            for clip, route, words in zip(clips, routes, heard, strict=True)
        ]

    def _padded(self, clip: Clip, route: list[Segment], padding: float | None) -> list[Segment]:
        if padding is None:
            return [Segment(lang, 0, clip.frames) for lang in self.recognisers]
        frames = round(padding * self.classifier.info.frame_rate)
        return list(dict.fromkeys(own.padded(frames, frames, clip.frames) for own in route))

    def _recognise(
        self, clips: Sequence[Clip], segments: Sequence[list[Segment]], routing: Routing
    ) -> list[list[Word]]:
        heard: list[list[Word]] = [[] for _ in clips]
        shift, throughout = self.classifier.info.frame_shift, routing.throughout
        for lang, recogniser in self.recognisers.items():
            pieces = [
                (clip, own, words)
                for clip, route, words in zip(clips, segments, heard, strict=True)
                for own in route
                if own.lang == lang and clip.frames
            ]
            new = [(clip, own) for clip, own, _ in pieces if (own, throughout) not in clip.lattices]
            for (clip, own), lattice in zip(new, recogniser.decode(new, throughout), strict=True):
                clip.lattices[own, throughout] = lattice
            scales = replace(
                recogniser.scales,
                lm_scale=recogniser.scales.lm_scale * routing.lm_factor,
                word_bonus=recogniser.scales.word_bonus + routing.word_bonus,
            )
            for clip, own, words in pieces:
                if (key := (own, throughout, scales)) not in clip.words:
                    best = clip.lattices[own, throughout].best_path(scales)
                    timed = best.shifted(own.start * shift).words
                    clip.words[key] = [replace(word, lang=lang) for word in timed]
                words += clip.words[key]
        return heard

    def _weigh(
        self, clip: Clip, route: list[Segment], words: list[Word], routing: Routing
    ) -> Iterator[tuple[Word, float]]:
        """Yield each word with its worth: its length, times its claim less the threshold."""
        languages, rate = self.classifier.languages, self.classifier.info.frame_rate
        spoken = clip.posteriors[self.windows.index(routing.window), :, 1:]
        claims = routing.softness * spoken / (spoken.sum(axis=1, keepdims=True) + 1e-6)
        for lang, start, end in route:
            claims[start:end, languages.index(lang)] += 1 - routing.softness
        sums = np.pad(claims, ((1, 0), (0, 0))).cumsum(axis=0).T.tolist()
        for word in words:
            start, end = round(word.start * rate), round(word.end * rate)
            own = sums[languages.index(word.lang)]
            rest = routing.trust * (word.conf - 0.5) - routing.threshold
            yield word, own[end] - own[start] + (end - start) * rest

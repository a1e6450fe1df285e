"""What cutting at pauses, noise and cross-talk cost, against decoding each clip whole.

    python benchmarks/segmenting.py CORPUS NOISE [--model DIR] [--sets dev] [--limit 16]

The folders are those of `whisper.py`. Use it to check the segmenter and the noise check on a model.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from call_clips import Clip, joined, long_call, read_clips, score_clips, with_noise

from csasr import Recognizer
from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.data.codecs import transcode
from csasr.recognizer.graphs import open_graph
from csasr.results import Transcript
from csasr.runtime.named_models import open_model
from csasr.runtime.onnx_model import OnnxModel
from csasr.search.decoder import Decoder


def report(label: str, clips: Sequence[Clip], transcripts: Sequence[Transcript]) -> None:
    rate = score_clips(clips, [transcript.text for transcript in transcripts]).rates["mer"]
    empty = sum(not transcript.words for transcript in transcripts)
    counts = f"{rate.deletions} | {rate.insertions} | {empty}"
    print(f"| {label} | {rate.percent:.1f} of {rate.words} | {counts} |", flush=True)


def trimmed(clip: Clip, transcript: Transcript) -> Clip:
    start, end = transcript.words[0].start - 0.05, transcript.words[-1].end + 0.05
    return clip._replace(samples=clip.samples[max(0, int(start * 8000)) : int(end * 8000)])


def dialogue(clips: Sequence[Clip]) -> tuple[Samples, list[Clip]]:
    """Let two parties take turns. Each leaks into the other channel, 25 dB down and 40 ms late."""
    turns = [clip.samples * 0.5 / np.abs(clip.samples).max() for clip in clips]
    own = np.concatenate([np.outer([1 - n % 2, n % 2], turn) for n, turn in enumerate(turns)], 1)
    heard = own + 10 ** (-25 / 20) * np.roll(own[::-1], SAMPLE_RATE // 25, axis=1)
    parties = [joined(clips[party::2])._replace(id=str(party)) for party in (0, 1)]
    return np.stack([transcode(channel, "g711-ulaw") for channel in heard]), parties


def main(args: argparse.Namespace) -> None:
    folder, recognizer = open_model(args.model), Recognizer.load(args.model, args.graph)
    network, graph = OnnxModel(folder), open_graph(folder, args.graph)
    decoder = Decoder(graph, folder.tokens, folder.tuning.search, folder.info.frame_shift)

    def whole(label: str, clips: Sequence[Clip]) -> list[Transcript]:
        lattices = decoder.decode([network.log_probs(clip.samples) for clip in clips])
        transcripts = [lattice.best_path() for lattice in lattices]
        report(label, clips, transcripts)
        return transcripts

    def segmented(label: str, clips: Sequence[Clip]) -> None:
        results = recognizer.transcribe_many(clip.samples for clip in clips)
        report(label, clips, [channels[0] for channels in results])

    print(f"| Real speech | MER | Deleted | Inserted | Empty |\n{'| --- ' * 5}|")
    clips = read_clips(args.corpus, args.sets, args.limit)
    heard = whole("Each clip whole, with no segmenter", clips)
    segmented("Each clip", clips)
    noisy = with_noise(clips, args.noise)
    whole("Noise at 5 dB, with no segmenter", noisy)
    segmented("Noise at 5 dB", noisy)
    minutes = len(joined(clips).samples) / SAMPLE_RATE / 60
    segmented("One call", [long_call(clips, minutes)])
    spoken = [trimmed(*pair) for pair in zip(clips, heard, strict=True) if pair[1].words]
    segmented("One call, with no pause between clips", [joined(spoken)])
    audio, parties = dialogue(clips)
    channels = recognizer.transcribe_channels(audio)
    report("Two parties, with cross-talk", parties, list(channels.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("corpus", "noise", "--model", "--graph"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--sets", default="dev")
    parser.add_argument("--limit", type=int, default=16)
    main(parser.parse_args())

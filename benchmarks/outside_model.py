"""Decode real Indian English with facebook/wav2vec2-base-960h: greedily, and with our graphs.

    python benchmarks/outside_model.py DATA [--logits FILE.npz]

DATA is the public data folder. The audio is wide-band. The LM is a 3-gram of banking queries and
LibriSpeech sentences, with wordfreq's commonest words. `--logits` keeps the network's output.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from wordfreq import top_n_list, word_frequency

from csasr.files import read_lines
from csasr.lm.arpa import write_arpa
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.recognizer.graphs import make_graph
from csasr.runtime.outside_model import OutsideModel
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance
from csasr.search.decoder import Decoder
from csasr.search.greedy import greedy_search
from csasr.text.spoken import spoken_words

NAME = "facebook/wav2vec2-base-960h"


def save_logits(audio: dict[str, Path], path: Path) -> None:
    import soundfile
    import soxr
    import torch
    from transformers import Wav2Vec2ForCTC

    network, logits = Wav2Vec2ForCTC.from_pretrained(NAME), {}
    for id, file in audio.items():
        samples = soxr.resample(*soundfile.read(file, dtype="float32"), 16000)
        with torch.no_grad():
            logits[id] = network(torch.from_numpy(samples / samples.std())[None]).logits[0].numpy()
    np.savez(path, **logits)


def main(data: Path, saved: Path, folder: Path) -> None:
    clips = [row.split("\t") for row in read_lines(data / "speech/svarah-en/utts.tsv")[1:]]
    if not saved.exists():
        save_logits({id: data / "speech/svarah-en" / audio for id, audio, *_ in clips}, saved)
    model = OutsideModel(Path(hf_hub_download(NAME, "vocab.json")))
    log_probs = [model.log_probs(np.load(saved)[id]) for id, *_ in clips]

    books = read_lines(data / "text/deep-bias/ref.test-clean.biasing_100.tsv")
    lines = [*read_lines(data / "text/banking77/sentences.txt"), *(b.split("\t")[1] for b in books)]
    common = {w: word_frequency(w, "en") for w in top_n_list("en", 50_000) if w.isalpha()}
    sentences = ([word for word, _ in spoken_words(line)] for line in lines)
    write_arpa(train_kneser_ney(sentences, 3, common), folder / "lm.arpa")
    graph = make_graph(model, folder / "lm.arpa")
    decoder = Decoder(graph, model.tokens, model.tuning.search, model.frame_shift)

    refs = {id: Utterance.from_text(id, text) for id, _, _, text in clips}
    for name, transcripts in {
        "greedy": [greedy_search(own, model.tokens, model.frame_shift) for own in log_probs],
        "HLG": [lattice.best_path(graph.scales) for lattice in decoder.decode(log_probs)],
    }.items():
        hyps = {
            id: Utterance.from_text(id, t.text) for id, t in zip(refs, transcripts, strict=True)
        }
        print(f"{name}: MER {score(refs, hyps).mer:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--logits", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(args.data, args.logits or Path(scratch, "logits.npz"), Path(scratch))

"""The recipe's corpus for a pair of languages that has no code-switched data."""

import logging
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from random import Random

from csasr.data.config import PrepareConfig
from csasr.data.synthesis.corpus import synthesise, write_table
from csasr.data.synthesis.espeak_prompt import EspeakPrompt, draw_voice
from csasr.errors import CsasrError
from csasr.mixing.config import MixingConfig
from csasr.mixing.equivalence import Words
from csasr.mixing.mixer import Mixer
from csasr.mixing.parallel import read_sentence_lines
from csasr.mixing.splicing import splice
from csasr.mixing.word_bank import WordBank, read_recordings
from csasr.text.spoken import readings_of

logger = logging.getLogger(__name__)

_LONGEST_LIST = 6


def make_mixed_corpus(
    config: MixingConfig, sets: dict[str, Path], folder: Path, audio: Path, prepare: PrepareConfig
) -> dict[str, Path]:
    """Write LM text and the sets' tables into `folder`, and return the source of every set.

    The training set holds the recordings of `sets["train"]` too, if there are any.
    """
    if absent := {"dev", "test"} - {*sets, *config.held_out}:
        name = min(absent)
        raise CsasrError(
            f"Mixing needs a {name} set that it did not make. Name recordings in "
            f"corpus.sets.{name}, or sentences in corpus.mixing.held_out.{name}."
        )
    mixer = Mixer(config)
    matrix = mixer.languages[0]
    held_out = {name: read_sentence_lines(path) for name, path in config.held_out.items()}
    unseen = {words for sentences in held_out.values() for words in sentences}
    text = _draw(mixer, config, "lm", config.lm_sentences, config.lm_mixed_share)
    # Repeats would make the LM too sure of them, and leave it little for unseen switches.
    if lines := "".join(dict.fromkeys(f"{' '.join(words)}\n" for words, _ in text)):
        (folder / "lm-mixed.txt").write_text(lines, encoding="utf-8")

    drawn = [*_draw(mixer, config, "train", config.utterances, config.mixed_share)]
    drawn += [(words, False) for words in _word_lists(mixer, config)]
    if leaks := sum(words in unseen for words, _ in drawn):
        logger.info("Left out %d training utterances that say a held-out sentence.", leaks)
    prompts, to_splice = [], []
    for number, (words, mixed) in enumerate(drawn):
        if words in unseen:
            continue
        if mixed and config.speech == "spliced":
            to_splice.append(words)
        else:
            prompts.append(_prompt(words, matrix, "train", Random(f"{config.seed} {number}")))
    train = folder / "train.jsonl"
    recorded = read_recordings(sets["train"]) if "train" in sets else []
    rows = [asdict(entry) | (entry.conditions or {}) for entry in recorded]
    rows += synthesise(prompts, audio)
    if to_splice:
        write_table(train, rows)
        bank = WordBank(read_recordings(train) if rows else (), config.word_times)
        rows += splice(to_splice, bank, audio, prepare, config.seed)
    write_table(train, rows)

    for name, sentences in held_out.items():
        prompts = []
        for number, words in enumerate(sentences * config.held_out_copies):
            # Line-parallel sets get the same voices and noise levels, so that they compare.
            rng = Random(f"{name == 'dev'} {number}")
            prompts.append(_prompt(words, matrix, name, rng, round(rng.uniform(*config.snr_db), 1)))
        write_table(folder / f"{name}.jsonl", synthesise(prompts, audio))
    return sets | {name: Path(f"{name}.jsonl") for name in ("train", *held_out)}


def _draw(
    mixer: Mixer, config: MixingConfig, purpose: str, count: int, mixed_share: float
) -> Iterator[tuple[Words, bool]]:
    """Yield sentences, and whether each is mixed. Which sentences is the same at any share."""
    order = list(zip(mixer.sentences, mixer.frames, strict=True))
    Random(config.seed).shuffle(order)
    for number in range(count):
        sentence, frame = order[number % len(order)]
        rng = Random(f"{config.seed} {purpose} {number}")
        unmixed = rng.choice(list(sentence.words.values()))
        mixed = rng.random() < mixed_share
        yield frame.draw(config.switch_prob, rng) if mixed else unmixed, mixed


def _word_lists(mixer: Mixer, config: MixingConfig) -> Iterator[Words]:
    known = (
        {word for sentence in mixer.sentences for word in sentence.words.get(lang, ())}
        for lang in mixer.languages
    )
    vocabularies, rng = [sorted(words) for words in known if words], Random(config.seed)
    for _ in range(config.word_lists):
        yield tuple(rng.choices(rng.choice(vocabularies), k=rng.randint(1, _LONGEST_LIST)))


def _prompt(
    words: Words, matrix: str, set_name: str, rng: Random, snr_db: float | None = None
) -> EspeakPrompt:
    said = [(word, word, lang) for word, lang in readings_of(words)[0]]
    return EspeakPrompt(said, matrix, draw_voice(set_name, rng), snr_db)

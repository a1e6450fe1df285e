"""For each format of text or audio: a sound file, and what the product does with such a file."""

import io
import json
from functools import partial

import numpy as np
import soundfile

from csasr.audio.reading import read_audio
from csasr.graph.build import build_graph
from csasr.graph.lexicon import Lexicon
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.kaldi_in import read_kaldi_lattices
from csasr.lm.class_lists import read_classes
from csasr.lm.corpus import read_sentences, read_stream
from csasr.lm.files import read_lm
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.recipe.config_file import load_config
from csasr.runtime.outside_model import OutsideModel
from csasr.scoring.utterances import read_utterances
from csasr.text.spelling import SpellingTable
from tests.fuzz.mutations import mutated_bytes, mutated_text
from tests.fuzz.stored_files import use_graph, use_lattice, use_lm
from tests.graph.cases import LEXICON, SENTENCES, TOKENS
from tests.hotwords.cases import small_model

ARPA = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-1.0 <unk>
-99 <s> -0.3
-0.7 </s>
-0.5 loan -0.2
-0.6 do -0.1

\\2-grams:
-0.2 <s> loan -0.1
-0.3 loan do

\\3-grams:
-0.1 <s> loan do

\\end\\
"""
CONFIG = """\
corpus: {source: calls.csv, sets: {test: a.csv}}
model:
  lid_blocks: [1]
  heads: 4
lm:
  text: [a.txt]
decode: {lm_scales: [0.5, 1.0], search: {max_active: 50}}
"""
KALDI_LATTICE = (
    "a\n0 1 pay 1.5,2,3_3_1\n0 2 loan 1,2,4_5_1\n1 3 do 0,1,2\n2 3 0 1,1,1\n3 0,0,\n\nb\n0\n"
)
WORD = {"word": "loan", "lang": "en", "start": 0.5, "end": 0.9}
JSON_LINE = json.dumps({"id": "a", "text": "loan", "words": [WORD], "hotwords": ["loan"]})


def _hotwords(path):
    model = small_model()
    bias = compile_hotwords(path, model)
    use_lattice(model.decoder(max_active=5).decode([model.hear("घर")], hotwords=bias)[0])


def _kaldi_lattices(path):
    for _, lattice in read_kaldi_lattices(path):
        use_lattice(lattice)


def _lexicon(path):
    use_graph(build_graph(Lexicon.read(path, TOKENS), train_kneser_ney(SENTENCES, 2), TOKENS))


def _lm_text(path):
    assert list(read_sentences([path]))
    train_kneser_ney(read_stream([path]), 3)


def _audio(path):
    assert (np.abs(read_audio(path)) <= 1).all()


def _sound(container, subtype):
    file = io.BytesIO()
    soundfile.write(file, np.sin(np.arange(2000) / 3) / 2, 16000, subtype, format=container)
    return file.getvalue()


def _case(name, data, mutate, use, rng, folder):
    (folder / name).write_bytes(mutate(rng, data))
    use(folder / name)


_TEXTS = {
    "lm.arpa": (ARPA, lambda path: use_lm(read_lm(path))),
    "lm.txt": ("मेरा loan [noise] ₹2,500 है\n<s> mera 10वीं e-mail </s>\n", _lm_text),
    "class.txt": ("Old Gate\t2\nसेक्टर 12\t1\n", lambda path: read_classes([("place", path)])),
    "hotwords.txt": ('# places\n"Old Gate"\t2.5\tओल्ड, olda\nघर\t-1\nA1 loan\n', _hotwords),
    "config.yaml": (CONFIG, load_config),
    "references.txt": ('a [HI] मेरा [EN] loan\t["loan"]\nb ₹2,500 [noise]\n', read_utterances),
    "references.ctm": (";; x\na A 0.50 0.32 loan 0.9\na A 0.9 0.3 बंद\n", read_utterances),
    "references.csv": ('id,text,channel\na,"मेरा, loan",0\nb,card,1\n', read_utterances),
    "references.jsonl": (f'{JSON_LINE}\n{{"audio": "b.wav", "text": ""}}\n', read_utterances),
    "lattices.txt": (KALDI_LATTICE, _kaldi_lattices),
    "lexicon.txt": (LEXICON.to_text(TOKENS), _lexicon),
    "spelling.tsv": ("kya\tक्या\nnahi\tनहीं\talways\n", SpellingTable.read),
    "tokens.txt": ("<blk> 0\n▁a 1\nb 2\n▁क 3\n#0 4\n", OutsideModel),
    "vocab.json": ('{"<pad>": 0, "|": 1, "A": 2, "B": 3}', OutsideModel),
}
_SOUNDS = {
    "pcm.wav": ("WAV", "PCM_16"),
    "gsm.wav": ("WAV", "GSM610"),
    "call.flac": ("FLAC", "PCM_16"),
}
_SPHERE = _sound("NIST", "ULAW")


def _mutated_sphere(rng, header):
    return mutated_text(rng, header).ljust(1024) + _SPHERE[1024:]


CASES = {
    **{
        name: partial(_case, name, text.encode(), mutated_text, use)
        for name, (text, use) in _TEXTS.items()
    },
    **{
        name: partial(_case, name, _sound(*form), mutated_bytes, _audio)
        for name, form in _SOUNDS.items()
    },
    "call.sph": partial(_case, "call.sph", _SPHERE[:1024].rstrip(b"\0"), _mutated_sphere, _audio),
}

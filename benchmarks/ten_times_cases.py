"""What is timed. `{text}` is `Inputs.text` at the case's size, and `{text:500}` at that size."""

from typing import NamedTuple

import csasr
from csasr.cli.main import COMMANDS


class Case(NamedTuple):
    name: str
    size: int
    input: str
    template: str  # The arguments of `csasr`, or Python.
    python: bool = False


_DEMO = " --model {model} --graph {graph}"
_BRIEF = " --set train.epochs=1 --set decode.search.max_active=30"
_UTTERANCES, _SENTENCES, _CALL = "{} utterances", "{} sentences", "A call of {} s"
_LM, _LATTICES, _LONG = "The LM of {} sentences", "{} lattices", "200 lattices of {} s"

_COMMANDS = [
    ("run", 100, _UTTERANCES, "run {config}"),
    ("finetune", 40, _UTTERANCES, "finetune {table} --model {model}" + _BRIEF),
    ("study", 60, "Two arms on {} utterances", "study {study}"),
    ("prepare", 1500, _UTTERANCES, "prepare {table} --out cuts"),
    ("segment", 180, _CALL, "segment {call} --out segments" + _DEMO),
    ("label", 180, _CALL, "label {call} --out labels" + _DEMO),
    ("synth", 4, _SENTENCES, "synth {sentences} --out corpus"),
    ("synth --engine espeak", 100, _SENTENCES, "synth {sentences} --out corpus --engine espeak"),
    ("mix", 1000, "{} parallel sentences", "mix {parallel}"),
    ("lm train", 20_000, _SENTENCES, "lm train {text} --out lm.arpa"),
    ("lm mix", 10_000, _LM, "lm mix {lm} {lm:1000} --dev {text:500} --out lm.arpa"),
    ("lm prune", 10_000, _LM, "lm prune {lm} --out lm.arpa"),
    ("lm perplexity", 20_000, _SENTENCES, "lm perplexity {lm:1000} {text}"),
    ("graph", 2000, _SENTENCES, "graph --model {model} --lm {text} --out graph"),
    ("decode", 100, _UTTERANCES, "decode {cuts} --lattices lattices" + _DEMO),
    ("rescore", 1000, _LATTICES, "rescore {lattices} --lm {rescoring_lm} --out lattices"),
    ("rescore --ref", 300, _LATTICES, "rescore {lattices} --ref {refs}"),
    ("align", 300, _UTTERANCES, "align {cuts} --model {model}"),
    ("export", 2, "A model of {} blocks", "export --model {deep_model}"),
    ("transcribe", 300, _CALL, "transcribe {call}" + _DEMO),
    ("transcribe FOLDER", 100, "{} files", "transcribe {recordings}" + _DEMO),
    ("transcribe --hotwords", 2000, "{} names", "transcribe {call:60} --hotwords {names}" + _DEMO),
    ("transcribe (starter)", 10, _CALL, "transcribe {call}"),
    ("serve", 100, _CALL, "serve --port 0" + _DEMO + " {call}"),  # A client sends the call.
    ("tag", 10_000, _SENTENCES, "tag {text}"),
    ("score", 5000, _UTTERANCES, "score {refs} {hyps}"),
    ("report", 1000, _UTTERANCES, "report {run} --out report.html"),
    ("doctor", 0, "None", "doctor"),
]

_LOAD = "recognizer = csasr.Recognizer.load('{model}', '{graph}')\n"
_READ = "csasr.read_lattices('{lattices}')"
_EACH = f"for _, lattice in {_READ}: "
_EACH_LONG = "for _, lattice in csasr.read_lattices('{long_lattices}'): "
_WITH_REFS = f"dict({_READ}), csasr.read_utterances(Path('{{refs}}'))"
_STREAM = """
stream, file = recognizer.stream(), open('{call}', 'rb')
while packet := file.read(320): stream.push(packet)
stream.finish()"""
_ADVANCE = """
streams, file = [recognizer.stream() for _ in range({size})], open('{call:20}', 'rb')
while packet := file.read(3200):
    for stream in streams: stream.feed(packet)
    while ready := [stream for stream in streams if stream.ready]: csasr.advance(ready)"""
_KALDI = "for _ in csasr.read_kaldi_lattices('{kaldi}/lat.txt'): pass"
_K2 = "from csasr.fsa import from_k2, to_k2\n"
_SMOL = "'HuggingFaceTB/SmolLM2-135M-Instruct', n=3, cached=False"


def _rescore(rescorer: str) -> str:
    return f"for _ in csasr.rescore({_READ}, csasr.{rescorer}): pass"


_CALLS = [
    ("Recognizer.transcribe", 180, _CALL, _LOAD + "recognizer.transcribe('{call}')"),
    ("Recognizer.stream", 100, _CALL, _LOAD + _STREAM),
    ("advance", 8, "{} calls of 20 s", _LOAD + _ADVANCE),
    ("read_lattices", 3000, _LATTICES, _EACH + "pass"),
    ("write_lattices", 3000, _LATTICES, f"csasr.write_lattices('out', {_READ})"),
    ("read_kaldi_lattices", 300, _LATTICES, _KALDI),
    ("write_kaldi_lattices", 1000, _LATTICES, f"csasr.write_kaldi_lattices('out', {_READ})"),
    ("read_utterances", 5000, _UTTERANCES, "csasr.read_utterances(Path('{hyps}'))"),
    ("nbest", 6, _LONG, _EACH_LONG + "csasr.nbest(lattice)"),
    ("confusion_network", 6, _LONG, _EACH_LONG + "csasr.confusion_network(lattice)"),
    ("mbr_path", 6, _LONG, _EACH_LONG + "csasr.mbr_path(lattice)"),
    ("oracle_path", 6, _LONG, _EACH_LONG + "csasr.oracle_path(lattice, lattice.best_path().text)"),
    ("thinned", 6, _LONG, _EACH_LONG + "csasr.thinned(lattice, 5)"),
    ("draw", 6, _LONG, _EACH_LONG + "csasr.draw(lattice).source"),
    ("to_k2, from_k2", 1000, _LATTICES, _K2 + _EACH + "from_k2(to_k2(lattice))"),
    ("tune_scales", 300, _LATTICES, f"csasr.tune_scales({_WITH_REFS})"),
    ("calibrate", 300, _LATTICES, f"csasr.calibrate({_WITH_REFS}, csasr.Scales())"),
    ("rescore, NgramRescorer", 1000, _LATTICES, _rescore("NgramRescorer('{rescoring_lm}')")),
    ("FunctionRescorer", 100, _LATTICES, _rescore("FunctionRescorer(lambda c: [0] * len(c), 'x')")),
    ("file_rescorer", 100, _LATTICES, _rescore("file_rescorer('{function}:length', cached=False)")),
    ("causal_lm_rescorer", 1, "{} lattice, 3-best", _rescore(f"causal_lm_rescorer({_SMOL})")),
]

CASES = [Case(*row) for row in _COMMANDS] + [Case(*row, python=True) for row in _CALLS]
_VALUES = {"CsasrError", "Scales", "Lattice", "StreamConfig", "Final", "Partial", "Switch", "Draft"}
_TIMED_ELSEWHERE = {"load_llm"}  # It needs a trained LLM: see benchmarks/llm_turns.py.


def untimed() -> list[str]:
    """Return the commands and public calls that have no case."""
    names = " ".join(case.name for case in CASES).replace(",", " ").replace(".", " ").split()
    return sorted({*COMMANDS, *csasr.__all__} - _VALUES - _TIMED_ELSEWHERE - {*names})

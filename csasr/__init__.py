"""Speech recognition for telephone calls that switch between Hindi and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from csasr.errors import CsasrError as CsasrError
    from csasr.graph.scales import Scales as Scales
    from csasr.lattice.calibration import calibrate as calibrate
    from csasr.lattice.confusion import confusion_network as confusion_network
    from csasr.lattice.confusion import mbr_path as mbr_path
    from csasr.lattice.files import read_lattices as read_lattices
    from csasr.lattice.files import write_lattices as write_lattices
    from csasr.lattice.kaldi_in import read_kaldi_lattices as read_kaldi_lattices
    from csasr.lattice.kaldi_out import write_kaldi_lattices as write_kaldi_lattices
    from csasr.lattice.lattice import Lattice as Lattice
    from csasr.lattice.nbest import nbest as nbest
    from csasr.lattice.oracle import oracle_path as oracle_path
    from csasr.lattice.picture import draw as draw
    from csasr.lattice.thinning import thinned as thinned
    from csasr.lattice.tuning import tune_scales as tune_scales
    from csasr.llm.loading import load_llm as load_llm
    from csasr.recognizer.live.batch import advance as advance
    from csasr.recognizer.live.config import StreamConfig as StreamConfig
    from csasr.recognizer.live.events import Draft as Draft
    from csasr.recognizer.live.events import Final as Final
    from csasr.recognizer.live.events import Partial as Partial
    from csasr.recognizer.live.events import Switch as Switch
    from csasr.recognizer.recognizer import Recognizer as Recognizer
    from csasr.rescoring.causal_lm import causal_lm_rescorer as causal_lm_rescorer
    from csasr.rescoring.function import FunctionRescorer as FunctionRescorer
    from csasr.rescoring.ngram import NgramRescorer as NgramRescorer
    from csasr.rescoring.python_file import file_rescorer as file_rescorer
    from csasr.rescoring.turns import rescore as rescore
    from csasr.scoring.utterances import read_utterances as read_utterances

_MODULES = {
    "CsasrError": "errors",
    "Scales": "graph.scales",
    "calibrate": "lattice.calibration",
    "confusion_network": "lattice.confusion",
    "mbr_path": "lattice.confusion",
    "read_lattices": "lattice.files",
    "write_lattices": "lattice.files",
    "read_kaldi_lattices": "lattice.kaldi_in",
    "write_kaldi_lattices": "lattice.kaldi_out",
    "Lattice": "lattice.lattice",
    "nbest": "lattice.nbest",
    "oracle_path": "lattice.oracle",
    "draw": "lattice.picture",
    "thinned": "lattice.thinning",
    "tune_scales": "lattice.tuning",
    "load_llm": "llm.loading",
    "advance": "recognizer.live.batch",
    "StreamConfig": "recognizer.live.config",
    "Draft": "recognizer.live.events",
    "Final": "recognizer.live.events",
    "Partial": "recognizer.live.events",
    "Switch": "recognizer.live.events",
    "Recognizer": "recognizer.recognizer",
    "causal_lm_rescorer": "rescoring.causal_lm",
    "FunctionRescorer": "rescoring.function",
    "NgramRescorer": "rescoring.ngram",
    "file_rescorer": "rescoring.python_file",
    "rescore": "rescoring.turns",
    "read_utterances": "scoring.utterances",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that every command starts fast."""
    if name not in _MODULES:
        raise AttributeError(f"module 'csasr' has no attribute '{name}'")
    return getattr(import_module(f"csasr.{_MODULES[name]}"), name)

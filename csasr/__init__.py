"""Speech recognition for telephone calls that switch between Hindi and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from csasr.errors import CsasrError
    from csasr.lattice.files import read_lattices
    from csasr.recognizer.recognizer import Recognizer

__all__ = ["CsasrError", "Recognizer", "read_lattices"]

_MODULES = {
    "CsasrError": "csasr.errors",
    "Recognizer": "csasr.recognizer.recognizer",
    "read_lattices": "csasr.lattice.files",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that every command starts fast."""
    if name not in _MODULES:
        raise AttributeError(f"module 'csasr' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)

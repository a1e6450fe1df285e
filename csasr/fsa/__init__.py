"""Everything that runs on k2. No other package imports it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from csasr.fsa.convert import from_k2, to_k2

__all__ = ["from_k2", "to_k2"]


def __getattr__(name: str) -> Any:
    """Import k2 only on demand, so that `csasr.fsa.install` can explain why it is missing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module("csasr.fsa.install").require_k2()
    return getattr(import_module("csasr.fsa.convert"), name)

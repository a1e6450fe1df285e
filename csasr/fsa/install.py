"""Whether k2 works here, and how to mend it. Importing this module loads neither k2 nor torch."""

import platform
from functools import cache
from importlib import import_module, metadata

from csasr.errors import CsasrError

REMEDY = (
    "For the locked torch 1.13.1 and k2 1.23.4, run `utils/setup.sh --repair`. For another torch, "
    "install the k2 wheel built for it and this Python: https://k2-fsa.github.io/k2/installation/"
)


def installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def k2_problem() -> str | None:
    """Return why k2 cannot be used, with the versions found and the remedy, or None if it can."""
    try:
        k2 = import_module("k2")
    except (ImportError, OSError) as error:
        versions = (f"{name} {installed_version(name) or 'absent'}" for name in ("torch", "k2"))
        found = ", ".join([f"Python {platform.python_version()}", *versions])
        return f"k2 does not load ({' '.join(str(error).split())}). Found {found}. {REMEDY}"
    if import_module("torch").cuda.is_available() and not k2.with_cuda:
        return f"k2 was built without CUDA, but torch has a GPU. {REMEDY}"
    return None


def require_k2() -> None:
    if problem := k2_problem():
        raise CsasrError(problem)

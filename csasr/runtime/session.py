"""Opening ONNX files."""

import re
from pathlib import Path

import onnxruntime

from csasr.errors import CsasrError

# The key by which a tensor names another file, after the last byte of its length. Looking for it
# in the bytes finds it at any depth of subgraphs and functions.
_EXTERNAL_DATA = re.compile(rb"location(?<=[\x00\x08]location)")


def open_network(path: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    """Load a file of a model's folder, which may be a stranger's and so must stand alone.

    ONNX Runtime would read a tensor's "external data" from any path.
    """
    if _EXTERNAL_DATA.search(path.read_bytes()):
        raise CsasrError(
            f"{path} takes weights from other files, which is not allowed. Run `csasr export`."
        )
    return open_session(path, threads)


def open_session(path: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    """Load a model for the CPU. With 0 `threads` it uses every core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on the cores that the search and other sessions need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Otherwise the arena keeps each weight beside its packed copy, which doubles the memory.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base.
        raise CsasrError(f"{path} is damaged: delete it and make it again. {error}") from error

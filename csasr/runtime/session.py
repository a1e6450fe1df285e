"""Opening ONNX files."""

from pathlib import Path

import onnxruntime

from csasr.errors import CsasrError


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

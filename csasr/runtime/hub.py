"""Files of pretrained models, from the Hugging Face hub or a folder."""

import os
from pathlib import Path

from csasr.cache import cache_folder
from csasr.errors import CsasrError

_MODEL_FILES = ["*config.json", "model*.safetensors*", "tokenizer.*", "special_tokens_map.json"]


def model_file(model: str, name: str) -> Path:
    """Return the file `name` of `model`, a folder or a hub name, downloading it once.

    A copy of a hub model in `$CSASR_PRETRAINED/OWNER/MODEL` is used in place of the hub's.
    """
    if Path(model).is_dir():
        if not Path(model, name).is_file():
            raise CsasrError(f"{model} has no {name}. Put the model's whole download there.")
        return Path(model, name)
    copy = _copy_of(model) / name
    if copy.is_file():
        return copy
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except (OSError, ValueError, RuntimeError) as error:
        raise CsasrError(
            f"Cannot fetch {name} of {model} from the Hugging Face hub ({type(error).__name__}). "
            f"Check the name, the network and the free disk space. Without a network, download "
            f"config.json and {name if name != 'config.json' else 'model.safetensors'} from that "
            f"model's page on another machine, and put them in {str(copy).removesuffix(name)}"
        ) from error


def model_source(model: str) -> str:
    """Return what transformers should load for a name: our copy's folder, if there is one."""
    return model if Path(model).is_dir() or not _copy_of(model).is_dir() else str(_copy_of(model))


def fetch_model(model: str) -> None:
    """Download a hub model's settings, tokenizer and safetensors, unless they are here."""
    folder = Path(model_source(model))
    if not folder.is_dir():
        from huggingface_hub import snapshot_download

        try:
            folder = Path(snapshot_download(model, allow_patterns=_MODEL_FILES))
        except (OSError, ValueError, RuntimeError) as error:
            raise CsasrError(
                f"Cannot fetch {model} from the Hugging Face hub ({type(error).__name__}). Check "
                f"the network and the free disk space, or put its files in {_copy_of(model)}"
            ) from error
    if not any(folder.glob("model*.safetensors")):
        raise CsasrError(f"{model} has no safetensors weights. Other formats could run code.")


def _copy_of(model: str) -> Path:
    return Path(os.environ.get("CSASR_PRETRAINED") or cache_folder() / "pretrained", model)

"""Files of pretrained models, from the Hugging Face hub or a folder."""

from pathlib import Path

from csasr.errors import CsasrError


def model_file(model: str, name: str) -> Path:
    """Return the file `name` of `model`, a folder or a hub name, downloading it once."""
    if Path(model).is_dir():
        return Path(model, name)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except (OSError, ValueError) as error:
        raise CsasrError(
            f"Cannot fetch {name} of {model} from huggingface.co ({type(error).__name__}). "
            "Check the name and the network, or download the model and name its folder."
        ) from error

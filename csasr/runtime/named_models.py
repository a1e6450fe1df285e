"""The models that come with the package."""

from pathlib import Path

from csasr.runtime.model_folder import ModelFolder

DEFAULT_MODEL = "starter"
_FOLDER = Path(__file__).parents[1] / "models"


def open_model(model: str | Path | None = None) -> ModelFolder:
    """Return a model by its folder or, where there is no such folder, by its name."""
    if model is None:
        return ModelFolder(_FOLDER / DEFAULT_MODEL)
    shipped = {folder.name: folder for folder in _FOLDER.glob("*/")}
    return ModelFolder(
        Path(model) if Path(model).exists() else shipped.get(str(model), Path(model))
    )

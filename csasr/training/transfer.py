"""Starting a network from another model's weights, whose tokenizer may differ."""

from collections.abc import Sequence

from torch import Tensor

from csasr.errors import CsasrError
from csasr.model.acoustic import AcousticModel
from csasr.runtime.model_folder import ModelFolder, ModelInfo
from csasr.text.tokens import TokenTable

_FREE_SETTINGS = {"dropout", "input_dropout", "language_scale", "frame_rate"}
# A new piece starts this many nats below the piece whose weights it takes.
_HANDICAP = 2.0


def start_from(model: AcousticModel, folder: ModelFolder) -> None:
    """Copy the folder's weights, feature statistics and priors into a model of its shape.

    Outputs are matched by piece and language. A new piece starts as the longest old one that
    begins it, and a new language with fresh weights.
    """
    _check_shape(model.info, folder)
    old, new = folder.tokens, model.tokenizer.tokens
    state, given = model.network.state_dict(), AcousticModel.load(folder).network.state_dict()
    tokens = _match(_names(old), _names(new))
    outputs = _match(_parts(old), _parts(new)) if "output.project.bias" in state else tokens
    classes = _match(*([("", lang) for lang in ("", *own.languages)] for own in (old, new)))
    for name, value in state.items():
        if name == "priors":
            _copy_rows(value, given[name], tokens)
            value /= value.sum()
        elif name.startswith("output."):
            _copy_rows(value, given[name], outputs, _HANDICAP if name.endswith("bias") else 0)
        elif ".classify." in name:
            _copy_rows(value, given[name], classes)
        elif ".inject." in name:
            _copy_rows(value.T, given[name].T, classes)
        else:
            value.copy_(given[name])


def _check_shape(info: ModelInfo, folder: ModelFolder) -> None:
    ours, theirs = (
        own.config.model_dump(exclude=_FREE_SETTINGS) | {"frame_rate": own.frame_rate}
        for own in (info, folder.info)
    )
    scales = info.config.language_scale, folder.info.config.language_scale
    if scales.count(None) == 1:
        ours["language_scale"], theirs["language_scale"] = scales
    if wrong := [f"model.{key} to {own}" for key, own in theirs.items() if own != ours[key]]:
        raise CsasrError(
            f"train.init_from: {folder.path} has another shape. Set {', and '.join(wrong)}."
        )


def _names(tokens: TokenTable) -> list[tuple[str, str]]:
    return list(zip(tokens.pieces, tokens.langs, strict=True))


def _parts(tokens: TokenTable) -> list[tuple[str, str]]:
    """Name the rows of `SharedPieces`: pieces without a language, then languages."""
    pieces = [(piece, "") for piece in dict.fromkeys(tokens.pieces)]
    return pieces + [("", lang) for lang in tokens.languages]


def _match(
    old: Sequence[tuple[str, str]], new: Sequence[tuple[str, str]]
) -> list[tuple[int, int, bool]]:
    """Return each new row that has an old one, that old one, and whether they are the same."""
    if old == new:
        return [(row, row, True) for row in range(len(new))]
    rows = {name: row for row, name in reversed(list(enumerate(old)))}
    matches = []
    for row, (piece, lang) in enumerate(new):
        starts = (piece[:end] for end in range(len(piece) - 1, 0, -1))
        for start in [piece, *starts]:
            if (start, lang) in rows:
                matches.append((row, rows[start, lang], start == piece))
                break
    return matches


def _copy_rows(
    target: Tensor, source: Tensor, matches: Sequence[tuple[int, int, bool]], handicap: float = 0
) -> None:
    for row, old_row, same in matches:
        target[row] = source[old_row] - (0 if same else handicap)

"""Copy a trained starter model into the package."""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from csasr.files import replacing
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model

MAX_BYTES = 30_000_000
MODEL_CARD = "README.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="exp/model in the starter's work folder")
    source, target = parser.parse_args().model, open_model().path
    with replacing(target) as new:
        # The resolved config names this machine's folders.
        shutil.copytree(source, new, ignore=shutil.ignore_patterns("config.yaml", "training.json"))
        shutil.copy(target / MODEL_CARD, new)
        file = ModelFolder(new).weights_file
        weights = load_file(file)
        save_file({k: v.astype(np.float16) if v.ndim > 1 else v for k, v in weights.items()}, file)
        file.chmod(0o644)
        size = sum(path.stat().st_size for path in new.iterdir())
        if size > MAX_BYTES:
            sys.exit(f"{source} takes {size:,} bytes, over {MAX_BYTES:,}. Prune its LM.")
    print(f"{target}: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()

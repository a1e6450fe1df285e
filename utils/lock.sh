#!/usr/bin/env bash
# Lock pyproject.toml's dependencies into requirements/*.txt. Arguments go to `uv pip compile`.
set -euo pipefail
cd "$(dirname "$0")/.."

compile() {
  uv pip compile --quiet --generate-hashes --no-header --no-annotate \
    --python-version 3.10 --python-platform x86_64-manylinux_2_28 "$@"
}

# k2's Linux wheels all carry the same tags. Only this hash picks the build for Python 3.10.
k2="k2==1.23.4 --hash=sha256:1404589732fdb7f6f5bf62297a20dd73318b7b4f2e10dd52dc3d5b6669688a4c"

compile pyproject.toml requirements/k2.in --all-extras -o requirements/recipe.txt "$@"
compile --group dev -c requirements/recipe.txt -o requirements/dev.txt "$@"
echo "$k2" >> requirements/recipe.txt

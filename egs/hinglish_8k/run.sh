#!/usr/bin/env bash
# Set up the environment if need be, and run the recipe. Arguments go to `csasr run`.
set -euo pipefail
venv=$("$(dirname "$0")/../../utils/setup.sh")
exec "$venv/bin/csasr" run "$@"

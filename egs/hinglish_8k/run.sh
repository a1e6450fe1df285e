#!/usr/bin/env bash
# Set up the environment if need be, and run the recipe. Arguments go to `csasr run`.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
"$root/utils/setup.sh"
exec "$root/.venv/bin/csasr" run "$@"

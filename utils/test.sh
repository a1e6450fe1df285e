#!/usr/bin/env bash
# Set up the environment if need be, and run the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$(utils/setup.sh --dev)
exec "$venv/bin/python" -m pytest "$@"

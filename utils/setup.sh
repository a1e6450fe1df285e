#!/usr/bin/env bash
# Make .venv hold the locked environment. Quick once it does.
# --dev adds the test tools. --repair builds it anew.
set -euo pipefail
cd "$(dirname "$0")/.."

groups=(recipe)
if [[ ${1:-} == --dev ]]; then groups+=(dev); fi

if [[ $(uname -sm) != "Linux x86_64" ]]; then
  echo "The locked environment is for x86-64 Linux. See docs/install.md for other systems." >&2
  exit 1
fi

find_uv() {
  uv=$(command -v uv) && return
  uv=.uv/bin/uv
  [[ -x $uv ]] && return
  if ! python3 -m pip install --quiet --target .uv uv >&2; then
    echo "Could not install uv with python3's pip. Install uv or pip, and run this again." >&2
    exit 1
  fi
}

# k2 links to libpython, which a statically linked Python doesn't load. It looks beside itself.
link_libpython() {
  .venv/bin/python - <<'PYTHON'
import pathlib, sys, sysconfig

library = pathlib.Path(sys.base_prefix, "lib", "libpython3.10.so.1.0")
link = pathlib.Path(sysconfig.get_path("platlib"), library.name)
link.unlink(missing_ok=True)
if library.exists():
    link.symlink_to(library)
PYTHON
}

for group in "${groups[@]}"; do
  stamp=.venv/.$group.installed
  wanted=$({ pwd; cat pyproject.toml "requirements/$group.txt"; } | sha256sum)
  if [[ -x .venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" && ${1:-} != --repair ]]; then
    continue
  fi
  find_uv
  if [[ ! -x .venv/bin/python || ${1:-} == --repair ]]; then "$uv" venv --clear .venv >&2; fi
  "$uv" pip install --python .venv --no-deps --compile-bytecode --require-hashes \
    -r "requirements/$group.txt" >&2
  "$uv" pip install --python .venv --no-deps --quiet --editable . >&2
  link_libpython
  echo "$wanted" > "$stamp"
done

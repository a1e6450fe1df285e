#!/usr/bin/env bash
# Set up an environment, and print its folder. Quick once it is there.
#
#   locked   .venv: Python 3.10, torch 1.13.1 and k2, wherever they can run
#   current  .venv-current: the newest PyTorch, without k2, everywhere else
#
# CSASR_ENV=locked or current makes the choice. --dev adds the test tools. --repair starts anew.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
export UV_COMPILE_BYTECODE=${UV_COMPILE_BYTECODE:-1}

fail() { echo "$*" >&2; exit 1; }

groups=(recipe) repair=
for option in "$@"; do
  case $option in
    --dev) groups+=(dev) ;;
    --repair) repair=yes ;;
    *) fail "utils/setup.sh takes --dev and --repair, not $option." ;;
  esac
done

# Inside the checkout, .python-version would make pyenv's python3 fail for want of 3.10.
outside() { (cd / && "$@" >&2); }

uv() {
  local program
  program=$(type -P uv) || program=$root/.uv/bin/uv
  if [[ ! -x $program ]] && ! outside python3 -m pip install --quiet --target "$root/.uv" uv; then
    fail "Could not install uv with python3's pip. Install uv or pip, and run this again."
  fi
  "$program" "$@" >&2
}

# torch 1.13.1 has no code for compute capability 9, and on 8.9 its FFT fails.
has_new_gpu() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    awk '$1 + 0 >= 8.9 { found = 1 } END { exit !found }'
}

is_there() { [[ -x $1/bin/python && -z $repair ]]; }

obstacle=
case ${CSASR_ENV:-} in
  current) venv=.venv-current ;;
  locked)
    venv=.venv
    is_there $venv || uv venv --clear --python 3.10 $venv
    ;;
  "")
    venv=.venv-current
    if [[ $(uname -sm) != "Linux x86_64" ]]; then
      obstacle="k2's locked build is for x86-64 Linux"
    elif has_new_gpu; then
      obstacle="the GPU is too new for torch 1.13.1"
    elif is_there .venv || uv venv --clear --python 3.10 .venv; then
      venv=.venv
    else
      obstacle="Python 3.10 could be neither found nor fetched"
    fi
    ;;
  *) fail "CSASR_ENV is locked or current, not $CSASR_ENV." ;;
esac
if [[ $obstacle ]]; then
  echo "Using the current PyTorch in $venv, as $obstacle. See docs/install.md." >&2
fi
if [[ $venv == .venv-current ]] && ! is_there $venv; then
  outside uv venv --quiet --clear --python "${UV_PYTHON:->=3.10}" "$root/$venv"
fi

install_locked() {
  uv pip install --python .venv --no-deps --require-hashes -r "requirements/$1.txt"
  uv pip install --python .venv --no-deps --quiet --editable .
  # k2 links to libpython, which a statically linked Python doesn't load. It looks beside itself.
  .venv/bin/python - <<'PYTHON'
import pathlib, sys, sysconfig

library = pathlib.Path(sys.base_prefix, "lib", "libpython3.10.so.1.0")
link = pathlib.Path(sysconfig.get_path("platlib"), library.name)
link.unlink(missing_ok=True)
if library.exists():
    link.symlink_to(library)
PYTHON
}

install_current() {
  local wanted=(--editable ".[llm,rescoring,starter]")
  if [[ $1 == dev ]]; then wanted+=(--group dev); fi
  uv pip install --python .venv-current "${wanted[@]}"
}

for group in "${groups[@]}"; do
  stamp=$venv/.$group.installed
  wanted=$({ pwd; cat pyproject.toml "requirements/$group.txt"; } | cksum)
  if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    if [[ $venv == .venv ]]; then install_locked "$group"; else install_current "$group"; fi
    echo "$wanted" > "$stamp"
  fi
done
echo "$root/$venv"

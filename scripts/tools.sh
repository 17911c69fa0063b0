# shellcheck shell=bash
# Sourced by the scripts that need tools. Provides Node 24 or later, and the means to install other
# programs in a cache folder, $TOOLS, whose bin is put on PATH. Nothing is installed system-wide.

# shellcheck disable=SC2034 # The files in tools.d use it.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export TOOLS=${FIXRELAY_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/fixrelay-tools}
export PATH=$TOOLS/bin:$PATH
mkdir -p "$TOOLS/bin"

# provide COMMAND CONDA_PACKAGE: links the package's program into $TOOLS/bin, installing it the first time.
# Each package has its own prefix, so that its dependencies (git, python) do not hide the user's.
provide() {
  local prefix=$TOOLS/packages/${2//[^a-zA-Z0-9.-]/_}
  if [[ ! -f $prefix/installed ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "error: $1 ($2) is needed, and neither it nor micromamba is on PATH" >&2
      echo "hint: install it with your package manager, or install micromamba (https://mamba.readthedocs.io)" >&2
      exit 2
    fi
    echo "Installing $2 in $prefix" >&2
    rm -rf "$prefix"
    if ! micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2; then
      echo "error: cannot install $2 from conda-forge" >&2
      echo "hint: check the network, or install $1 with your package manager" >&2
      exit 2
    fi
    touch "$prefix/installed"
  fi
  if [[ ! -x $prefix/bin/$1 ]]; then
    echo "error: the package $2 has no program $1" >&2
    exit 2
  fi
  ln -sf "$prefix/bin/$1" "$TOOLS/bin/$1"
  hash -r
}

# need COMMAND CONDA_PACKAGE: provides the program unless it is on PATH.
need() {
  command -v "$1" >/dev/null || provide "$1" "$2"
}

# npm_install FOLDER: installs the folder's locked packages, unless that lock file is installed already.
npm_install() {
  local installed=$1/node_modules/.installed-lock.json
  cmp -s "$1/package-lock.json" "$installed" && return
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  cp "$1/package-lock.json" "$installed"
}

if ! node -e 'process.exitCode = +(parseInt(process.versions.node) < 24)' 2>/dev/null; then
  for program in node npm npx; do provide "$program" nodejs=24; done
fi

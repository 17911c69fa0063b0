# shellcheck shell=bash
# Sourced before running cargo. Sets ROOT to the checkout, and makes sure that V8 will link.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$ROOT/scripts/v8/ensure" >/dev/null
# The library is in cargo's cache now. With a mirror set, the crate would ask it for further files.
unset RUSTY_V8_MIRROR

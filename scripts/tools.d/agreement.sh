# shellcheck shell=bash
# The real packages whose functions the agreement test runs.
npm_install "$ROOT/tests/packages"

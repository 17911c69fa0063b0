# shellcheck shell=bash
# Checkers for the shell code, workflows and reports that we ship.
need actionlint actionlint
need shellcheck shellcheck
npm_install "$ROOT"

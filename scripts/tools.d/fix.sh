# shellcheck shell=bash
# The tests of `fix` drive real shells, and make real tools fail.
need zsh zsh
need fish fish
need tmux tmux
need bun bun
need uv uv
need make make
need python3 python
need docker docker-cli
# Pinned, because a corepack shim would download them, and their messages differ between major versions.
provide pnpm pnpm=10
provide yarn yarn=1

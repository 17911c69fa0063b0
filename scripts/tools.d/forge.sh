# shellcheck shell=bash
# The forge tests start a real Gitea on loopback.
need gitea gitea=1.25

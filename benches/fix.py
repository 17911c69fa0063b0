#!/usr/bin/env python3
"""An offline suggestion for `git statsu`, beside thefuck's. thefuck runs the command; we know it will fail."""

import os
import sys
import tempfile
from pathlib import Path

from measure import PEERS, REPEATS, run, table, typical

RUNS = 10 * REPEATS
VERSION = "3.32"


def install_thefuck() -> Path:
    prefix = PEERS / f"thefuck-{VERSION}"
    if not (prefix / "bin/thefuck").exists():
        # It needs modules that Python 3.12 removed.
        run("micromamba", "create", "-yqp", prefix, "--override-channels", "-c", "conda-forge", "python=3.11", "pip")
        run(prefix / "bin/python", "-m", "pip", "install", f"thefuck=={VERSION}")
    return prefix / "bin/thefuck"


def main(binary: str) -> None:
    ours = [Path(binary).resolve(), "fix", "--dry-run", "--no-llm", "git", "statsu"]
    theirs = [install_thefuck(), "--yes", "git", "statsu"]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(XDG_CONFIG_HOME=scratch, XDG_CACHE_HOME=scratch)
        run("git", "init", "--quiet")
        # This also fills thefuck's caches.
        for command in (ours, theirs):
            if "git status" not in run(*command).output:
                sys.exit(f"{command[0]} did not suggest git status")
        # In turns, so that a change of load falls on all.
        commands = (ours, theirs, ["git", "statsu"])
        rounds = [[run(*command, weigh=False, exits=(0, 1)) for command in commands] for _ in range(RUNS)]
    fix, thefuck, git = (typical(runs).seconds * 1000 for runs in zip(*rounds))
    print(f"## Repairing a command\n\nFrom the start of the process to its suggestion; medians of {RUNS}.\n")
    row = ["`git statsu`", f"{git:.1f} ms", f"{fix:.1f} ms", f"{thefuck:.0f} ms", f"{thefuck / fix:.0f}×"]
    table(["Command", "Alone", "`fixrelay fix`", f"thefuck {VERSION}", "Speed-up"], [row])


if __name__ == "__main__":
    main(sys.argv[1])

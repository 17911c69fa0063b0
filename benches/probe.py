#!/usr/bin/env python3
"""A whole `probe` command on a small file, beside Node starting and doing nothing."""

import json
import sys
import tempfile

from measure import CORPUS, REPEATS, capture, run, table, typical

RUNS = 20 * REPEATS


def main(binary: str) -> None:
    # A version manager's shim would be timed too.
    node = run("node", "-p", "process.execPath").output.strip()
    with tempfile.TemporaryDirectory() as scratch:
        state = capture(binary, CORPUS / "requests/slash-non-ascii.json", scratch)
        probe = [binary, "probe", "--state", state, "--no-cache", f"{CORPUS}/fleet/slash2@2.0.0/index.js:2"]
        verdict = json.loads(run(*probe, "--format", "json").output)["verdict"]
        if verdict != "not_reproduced":
            sys.exit(f"the probe's verdict is {verdict}, so it did not run every case")
        # In turns, so that a change of load falls on both.
        pairs = [(run(*probe, weigh=False), run(node, "-e", "0", weigh=False)) for _ in range(RUNS)]
    ours, theirs = (typical(runs).seconds * 1000 for runs in zip(*pairs))
    print(f"## One probe\n\nFrom the start of the process to its end; medians of {RUNS}.\n")
    row = ["slash2/index.js", f"{ours:.1f} ms", f"{theirs:.1f} ms", f"{ours / theirs:.2f}"]
    table(["File", "`fixrelay probe`", "`node -e 0`", "Ratio"], [row])


if __name__ == "__main__":
    main(sys.argv[1])

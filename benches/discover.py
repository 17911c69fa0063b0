#!/usr/bin/env python3
"""Cold `discover` on the corpus fleet, beside a clone detector and beside shelling out to Node.

If APPLICATIONS names a folder of checkouts, they are searched too.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from measure import (
    CORPUS,
    PEERS,
    REPEATS,
    Measured,
    applications,
    capture,
    checkouts,
    fleet,
    jscpd,
    run,
    table,
    typical,
)

PACKAGES = CORPUS / "fleet"
OWN_COLUMNS = ["Witness", "fixrelay", "Memory", "÷ jscpd"]


def discover(binary: str, request: Path, folder: Path, *options: str) -> Measured:
    def once() -> Measured:
        with tempfile.TemporaryDirectory() as scratch:
            state = capture(binary, request, scratch)
            targets = checkouts(folder)
            return run(binary, "discover", "--state", state, "--no-cache", "--format", "json", *options, *targets)

    return typical(once() for _ in range(REPEATS))


def reproduced(measured: Measured) -> int:
    return sum(probe["verdict"] == "reproduced" for probe in json.loads(measured.output)["probes"])


def beside_jscpd(request: Path, ours: Measured, peer: Measured) -> list[object]:
    return [request.stem, f"{ours.seconds:.2f} s", f"{ours.megabytes:.0f} MB", f"{ours.seconds / peer.seconds:.2f}"]


def beside_both_peers(binary: str, request: Path, peer: Measured) -> list[object]:
    ours = discover(binary, request, PACKAGES)
    node = run("node", PEERS / "node-method.mjs", request, *fleet())
    return [
        *beside_jscpd(request, ours, peer),
        f"{node.seconds:.1f} s",
        f"{ours.seconds / node.seconds:.2f}",
        f"{reproduced(ours)} / {reproduced(node)}",
    ]


def introduce(title: str, binary: str, request: Path, folder: Path) -> Measured:
    """Prints what a fleet holds, and returns what jscpd took for it."""
    # The first run also brings the fleet into the page cache, for us and the peers alike.
    summary = json.loads(discover(binary, request, folder).output)["summary"]
    peer = jscpd(folder)
    print(f"## {title}\n")
    print(f"{summary['repos']} repositories, {summary['files']:,} files, {summary['functions']:,} functions, no cache.")
    print(f"Times are medians of {REPEATS}. Memory is the sum of the peaks of all of a command's processes.")
    print(f"jscpd in token mode took {peer.seconds:.1f} s and {peer.megabytes:.0f} MB.")
    print("It compares all pairs and runs nothing; fixrelay compares one function with all, and runs them.\n")
    return peer


def main(binary: str) -> None:
    wanted = os.environ["BENCH_WITNESS"]
    requests = [path for path in sorted((CORPUS / "requests").glob("*.json")) if wanted in path.stem]
    if not requests:
        sys.exit(f"no witness in {CORPUS / 'requests'} has {wanted!r} in its name")

    peer = introduce("Cold discover", binary, requests[0], PACKAGES)
    print("The Node method runs the 64 most similar exported functions, one process a run. It is timed once.\n")
    head = [*OWN_COLUMNS, "Node method", "÷ Node method", "Reproduced, ours / Node's"]
    table(head, (beside_both_peers(binary, request, peer) for request in requests))

    one, two = (discover(binary, requests[0], PACKAGES, "--jobs", jobs) for jobs in "12")
    row = [requests[0].stem, f"{one.seconds:.2f} s", f"{two.seconds:.2f} s", f"{one.seconds / two.seconds:.2f}"]
    table(["Witness", "`--jobs 1`", "`--jobs 2`", "Speed-up"], [row])

    if folder := applications():
        peer = introduce("Cold discover in applications", binary, requests[0], folder)
        table(OWN_COLUMNS, (beside_jscpd(request, discover(binary, request, folder), peer) for request in requests))


if __name__ == "__main__":
    main(sys.argv[1])

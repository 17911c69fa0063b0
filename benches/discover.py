#!/usr/bin/env python3
"""Cold `discover` on the corpus fleet, beside a clone detector and beside shelling out to Node."""

import json
import os
import sys
import tempfile
from pathlib import Path

from measure import CORPUS, PEERS, REPEATS, Measured, capture, fleet, run, table, typical

JSCPD_OPTIONS = ["-f", "javascript,typescript,jsx,tsx,vue,svelte", "-z", "32mb", "--no-gitignore", "-r", "silent"]


def discover(binary: str, request: Path, *options: str) -> Measured:
    def once() -> Measured:
        with tempfile.TemporaryDirectory() as scratch:
            state = capture(binary, request, scratch)
            return run(binary, "discover", "--state", state, "--no-cache", "--format", "json", *options, *fleet())

    return typical(once() for _ in range(REPEATS))


def reproduced(measured: Measured) -> int:
    return sum(probe["verdict"] == "reproduced" for probe in json.loads(measured.output)["probes"])


def compare(binary: str, request: Path, jscpd: Measured) -> list[object]:
    ours = discover(binary, request)
    node = typical(run("node", PEERS / "node-method.mjs", request, *fleet()) for _ in range(REPEATS))
    return [
        request.stem,
        f"{ours.seconds:.2f} s",
        f"{ours.megabytes:.0f} MB",
        f"{ours.seconds / jscpd.seconds:.2f}",
        f"{node.seconds:.1f} s",
        f"{ours.seconds / node.seconds:.2f}",
        f"{reproduced(ours)} / {reproduced(node)}",
    ]


def main(binary: str) -> None:
    wanted = os.environ["BENCH_WITNESS"]
    requests = [path for path in sorted((CORPUS / "requests").glob("*.json")) if wanted in path.stem]
    if not requests:
        sys.exit(f"no witness in {CORPUS / 'requests'} has {wanted!r} in its name")
    # The first run also brings the fleet into the page cache, for us and the peers alike.
    summary = json.loads(discover(binary, requests[0]).output)["summary"]
    jscpd = typical(run(PEERS / "node_modules/.bin/jscpd", CORPUS / "fleet", *JSCPD_OPTIONS) for _ in range(REPEATS))

    print("## Cold discover\n")
    print(f"{summary['repos']} repositories, {summary['files']:,} files, {summary['functions']:,} functions, no cache.")
    print(f"Times are medians of {REPEATS}. Memory is the sum of the peaks of all of a command's processes.")
    print(f"jscpd in token mode took {jscpd.seconds:.1f} s and {jscpd.megabytes:.0f} MB.")
    print("It compares all pairs and runs nothing; fixrelay compares one function with all, and runs them.")
    print("The Node method runs the 64 most similar exported functions, one process a run.\n")
    head = ["Witness", "fixrelay", "Memory", "÷ jscpd", "Node method", "÷ Node method", "Reproduced, ours / Node's"]
    table(head, (compare(binary, request, jscpd) for request in requests))

    one, two = (discover(binary, requests[0], "--jobs", jobs) for jobs in "12")
    row = [requests[0].stem, f"{one.seconds:.2f} s", f"{two.seconds:.2f} s", f"{one.seconds / two.seconds:.2f}"]
    table(["Witness", "`--jobs 1`", "`--jobs 2`", "Speed-up"], [row])


if __name__ == "__main__":
    main(sys.argv[1])

#!/usr/bin/env python3
"""The cost of one isolated run of a small witness: our engine (engine.rs), beside each way that Node offers."""

import json
import statistics
from pathlib import Path

from measure import PEERS, REPEATS, run, table


def costs(*command: object) -> dict[str, float]:
    """The command's last line is a JSON object of milliseconds for each way."""
    runs = [json.loads(run(*command, weigh=False).output.splitlines()[-1]) for _ in range(REPEATS)]
    return {way: statistics.median(one[way] for one in runs) for way in runs[0]}


def main() -> None:
    manifest = Path(__file__).parent.parent / "Cargo.toml"
    ours = costs("cargo", "bench", "--quiet", "--locked", "--manifest-path", manifest, "--bench", "engine")
    theirs = costs("node", "--no-node-snapshot", PEERS / "probe-cost.mjs")
    first, unit = next(iter(ours.items()))
    ways = [(f"fixrelay: {way}", cost) for way, cost in ours.items()]
    ways += [(f"Node: {way}", cost) for way, cost in theirs.items()]
    print(f"## One isolated run\n\nOne thread; medians of {REPEATS}. A `vm` context has no memory limit of its own.\n")
    table(["Way", "Cost", f"÷ {first}"], [[way, f"{cost:.3f} ms", f"{cost / unit:.2f}"] for way, cost in ways])


if __name__ == "__main__":
    main()

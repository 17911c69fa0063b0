#!/usr/bin/env python3
"""What the index costs and saves, beside a clone detector: the run that builds it, and a witness that is new to it.

It also audits with the whole catalogue at once. If APPLICATIONS names a folder of checkouts, they are searched too.
"""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import CORPUS, REPEATS, Measured, applications, capture, checkouts, jscpd, run, table, typical

CATALOGUE = sorted((Path(__file__).parent.parent / "catalogue").glob("*.toml"))

# One entry in so many is also timed alone.
SAMPLED = 12


def discover(binary: str, state: Path, folder: Path, *options: object) -> Measured:
    return run(binary, "discover", "--state", state, "--format", "json", *options, *checkouts(folder))


def with_cache(binary: str, state: Path, folder: Path, cache: Path, earlier: Path | None) -> Measured:
    """Every repeat starts from a copy of the earlier cache, or from none."""

    def once() -> Measured:
        shutil.rmtree(cache, ignore_errors=True)
        if earlier:
            shutil.copytree(earlier, cache)
        return discover(binary, state, folder, "--cache", cache)

    return typical(once() for _ in range(REPEATS))


def found(measured: Measured) -> list[object]:
    output = json.loads(measured.output)
    return [output["summary"], *((probe["id"], probe["verdict"]) for probe in output["probes"])]


def section(title: str, binary: str, states: dict[str, Path], folder: Path, scratch: Path) -> None:
    uncached = {name: discover(binary, state, folder, "--no-cache") for name, state in states.items()}
    peer = jscpd(folder)
    built = {name: with_cache(binary, state, folder, scratch / name, None) for name, state in states.items()}

    def row(name: str, other: str) -> list[object]:
        new = with_cache(binary, states[name], folder, scratch / "cache", scratch / other)
        if not found(uncached[name]) == found(built[name]) == found(new):
            sys.exit(f"with the index, the results for {name} differ from those without it")
        cells = ((f"{one.seconds:.2f} s", f"{one.seconds / peer.seconds:.2f}") for one in (built[name], new))
        return [name, *(cell for pair in cells for cell in pair)]

    names = list(states)
    megabytes = sum(file.stat().st_size for file in (scratch / names[0]).iterdir()) / 1e6
    print(f"## {title}\n")
    print(f"Times are medians of {REPEATS}. jscpd took {peer.seconds:.1f} s. The cache then holds {megabytes:.0f} MB.")
    print("For a new witness, the index was built by the witness in the row above.\n")
    head = ["Witness", "Building the index", "÷ jscpd", "As a new witness", "÷ jscpd"]
    table(head, (row(name, names[at - 1]) for at, name in enumerate(names)))
    many_witnesses(binary, folder, scratch / "cache")


def many_witnesses(binary: str, folder: Path, cache: Path) -> None:
    def cold(witness: object) -> Measured:
        shutil.rmtree(cache, ignore_errors=True)
        options = ["--witness", witness, "--cache", cache, "--format", "json"]
        return run(binary, "audit", *options, *checkouts(folder), exits=(0, 1))

    alone = statistics.median(cold(entry).seconds for entry in CATALOGUE[::SAMPLED])
    together = typical(cold("catalogue:all") for _ in range(REPEATS))
    head = ["A cold audit with one entry", f"With all {len(CATALOGUE)}", "Ratio", "Memory"]
    seconds = [f"{alone:.2f} s", f"{together.seconds:.2f} s"]
    table(head, [[*seconds, f"{together.seconds / alone:.1f}", f"{together.megabytes:.0f} MB"]])


def main(binary: str, scratch: Path) -> None:
    requests = sorted((CORPUS / "requests").glob("*.json"))
    states = {request.stem: capture(binary, request, str(scratch)) for request in requests}
    section("The index of packages", binary, states, CORPUS / "fleet", scratch)
    if folder := applications():
        section("The index of applications", binary, states, folder, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))

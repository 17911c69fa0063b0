#!/usr/bin/env python3
"""`capture` with no cases, for each fix of the corpus."""

import json
import sys
import tempfile
from pathlib import Path

from measure import CORPUS, REPEATS, run, table, typical


def row(binary: str, path: Path, scratch: str) -> list[object]:
    request = json.loads(path.read_text())
    del request["cases"]
    states = [Path(tempfile.mkdtemp(dir=scratch)) / "run" for _ in range(REPEATS)]
    measured = typical(run(binary, "capture", "--state", state, "--json", json.dumps(request)) for state in states)
    report = json.loads(measured.output)
    return [path.stem, report["inputs"], len(report["cases"]), f"{measured.seconds:.2f} s"]


def main(binary: str) -> None:
    print(f"## Generating a witness\n\nThe whole command; medians of {REPEATS}.\n")
    with tempfile.TemporaryDirectory() as scratch:
        requests = sorted((CORPUS / "requests").glob("*.json"))
        table(["Fix", "Inputs tried", "Cases", "Time"], (row(binary, path, scratch) for path in requests))


if __name__ == "__main__":
    main(sys.argv[1])

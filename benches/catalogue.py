#!/usr/bin/env python3
"""A new user's first command, `audit .` with the catalogue, on one repository at a time, beside a clone detector.

The repositories are the checkouts in the folder that APPLICATIONS names, or else the corpus's packages.
"""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import CORPUS, REPEATS, Measured, applications, checkouts, jscpd, run, table, typical


def main(binary: str, cache: Path) -> None:
    def audit(repo: Path) -> Measured:
        return run(binary, "audit", repo, "--cache", cache, "--format", "json", exits=(0, 1))

    def with_empty_cache(repo: Path) -> Measured:
        shutil.rmtree(cache, ignore_errors=True)
        return audit(repo)

    def figures(repo: Path) -> list[float]:
        first = typical(with_empty_cache(repo) for _ in range(REPEATS))
        again = typical(audit(repo) for _ in range(REPEATS))
        peer = jscpd(repo).seconds
        files = json.loads(first.output)["summary"]["files"]
        return [files, peer, first.seconds, first.seconds / peer, again.seconds, again.seconds / peer]

    rows = {repo.name: figures(repo) for repo in checkouts(applications() or CORPUS / "fleet")}
    rows["Median"] = [statistics.median(column) for column in zip(*rows.values(), strict=True)]
    print(f"## A first audit\n\nTimes are medians of {REPEATS}, in seconds.\n")
    head = ["Repository", "Files", "jscpd", "With an empty cache", "÷ jscpd", "Again", "÷ jscpd"]
    table(head, ([name, f"{files:.0f}", *(f"{cell:.2f}" for cell in rest)] for name, (files, *rest) in rows.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary) / "cache")

#!/usr/bin/env python3
"""How many of the corpus's reproduced copies get a verified fix from the transplant alone."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import CORPUS, capture, run, table

FAMILIES = Path(__file__).parent / "corpus" / "families"


def ask(binary: str, command: str, state: Path, request: dict[str, Any]) -> Any:
    return json.loads(run(binary, command, "--state", state, "--json", json.dumps(request), weigh=False).output)


def carry(binary: str, state: Path, copy: dict[str, Any], scratch: str) -> tuple[bool, float]:
    """Whether `finish` verifies the copy's fix, and how long `adapt` took."""
    name = f"{copy['package'].replace('/', '+')}@{copy['version']}"
    # A plan adds a worktree and refs to its repository, and the other sections share the fleet.
    repo = Path(scratch) / name
    if not repo.exists():
        run("git", "clone", "--quiet", CORPUS / "fleet" / name, repo, weigh=False)
    place: dict[str, Any] = {key: copy[key] for key in ("file", "line", "column") if key in copy}
    probe = ask(binary, "probe", state, {"repo": str(repo), **place})
    plan = ask(binary, "prepare", state, {"probeId": probe["id"]})["planId"]
    adapted = run(binary, "adapt", plan, "--with", "transplant", "--state", state, weigh=False, exits=(0, 1))
    finished = run(binary, "finish", plan, "--state", state, "--format", "json", weigh=False, exits=(0, 1))
    return json.loads(finished.output)["verified"], adapted.seconds


def main(binary: str) -> None:
    rows, verified, total = [], 0, 0
    for path in sorted(FAMILIES.glob("*.json")):
        copies = [copy for copy in json.loads(path.read_text())["copies"] if copy["verdict"] == "reproduced"]
        with tempfile.TemporaryDirectory() as scratch:
            state = capture(binary, CORPUS / "requests" / path.name, scratch)
            results = [carry(binary, state, copy, scratch) for copy in copies]
        left = [copy["package"] for copy, (is_verified, _) in zip(copies, results, strict=True) if not is_verified]
        slowest = max(seconds for _, seconds in results)
        rows.append([path.stem, f"{len(copies) - len(left)} of {len(copies)}", f"{slowest:.2f} s", ", ".join(left)])
        verified, total = verified + len(copies) - len(left), total + len(copies)

    print("## Transplant\n")
    print(f"{verified} of {total} reproduced copies got a verified fix, with no model and no project checks.\n")
    table(["Witness", "Verified", "Slowest `adapt`", "Left unfixed"], rows)


if __name__ == "__main__":
    main(sys.argv[1])

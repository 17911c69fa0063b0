#!/usr/bin/env python3
"""The accuracy figures that the README quotes. Fails if any is worse than corpus/floor.json allows."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import CORPUS, capture, run, table

HERE = Path(__file__).parent
FAMILIES = HERE / "corpus" / "families"
FLOOR = HERE / "corpus" / "floor.json"


def ask(binary: str, command: str, state: Path, request: dict[str, Any]) -> Any:
    return json.loads(run(binary, command, "--state", state, "--json", json.dumps(request), weigh=False).output)


def carry(binary: str, state: Path, copy: dict[str, Any], scratch: str) -> str:
    """The status that `finish` gives the copy's plan, with no model and no project checks."""
    name = f"{copy['package'].replace('/', '+')}@{copy['version']}"
    # A plan adds a worktree and refs to its repository, and the other sections share the fleet.
    repo = Path(scratch) / name
    if not repo.exists():
        run("git", "clone", "--quiet", CORPUS / "fleet" / name, repo, weigh=False)
    place: dict[str, Any] = {key: copy[key] for key in ("file", "line", "column") if key in copy}
    probe = ask(binary, "probe", state, {"repo": str(repo), **place})
    plan = ask(binary, "prepare", state, {"probeId": probe["id"]})["planId"]
    run(binary, "adapt", plan, "--with", "transplant", "--state", state, weigh=False, exits=(0, 1))
    finished = run(binary, "finish", plan, "--state", state, "--format", "json", weigh=False, exits=(0, 1))
    return str(json.loads(finished.output)["status"])


def transplant(binary: str) -> tuple[int, int, list[str]]:
    """How many buggy copies get a verified fix, out of how many, and a line about each of the others."""
    total, left = 0, []
    for path in sorted(FAMILIES.glob("*.json")):
        copies = [copy for copy in json.loads(path.read_text())["copies"] if copy["verdict"] == "reproduced"]
        total += len(copies)
        with tempfile.TemporaryDirectory() as scratch:
            state = capture(binary, CORPUS / "requests" / path.name, scratch)
            for copy in copies:
                status = carry(binary, state, copy, scratch)
                if status != "verified":
                    left.append(f"{path.stem}: the transplant to {copy['package']} {copy['file']} is {status}")
    return total - len(left), total, left


def score(binary: str, *options: str) -> Any:
    return json.loads(run(HERE / "corpus" / "score", binary, CORPUS, "--json", *options, weigh=False, exits=(0, 1)).output)


def main(binary: str) -> None:
    given, generated = score(binary), score(binary, "--synthesize")
    verified, buggy, left = transplant(binary)
    figures = [
        ("buggy", "Buggy copies found", *given["verdicts"]["reproduced"]),
        ("fixed", "Fixed copies cleared", *given["verdicts"]["not_reproduced"]),
        ("incompatible", "Other functions turned down", *given["verdicts"]["incompatible"]),
        ("falseAlarms", "False alarms", given["falseAlarms"], None),
        ("buggyWithGeneratedCases", "Buggy copies found with generated cases", *generated["verdicts"]["reproduced"]),
        ("falseAlarmsWithGeneratedCases", "False alarms with generated cases", generated["falseAlarms"], None),
        ("transplanted", "Verified fixes from the transplant alone", verified, buggy),
    ]
    floor, rows, fallen = json.loads(FLOOR.read_text()), [], []
    for key, label, count, total in figures:
        is_fault_count = total is None
        rows.append([label, count if is_fault_count else f"{count} of {total}", floor[key]])
        if count > floor[key] if is_fault_count else count < floor[key]:
            fallen.append(label)

    print("## Accuracy\n")
    table(["Measure", "Result", "Worst allowed"], rows)
    for note in [*given["notes"], *(f"With generated cases, {note}" for note in generated["notes"]), *left]:
        print(f"- {note}")
    if fallen:
        sys.exit(f"error: worse than {FLOOR.name} allows: {'; '.join(fallen)}")


if __name__ == "__main__":
    main(sys.argv[1])

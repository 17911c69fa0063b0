#!/usr/bin/env python3
"""Scores the offline rules of `fix` on the failures in thefuck's tests. `--list PART` shows a part's other answers.

Its source distribution has no tests, so they come from its repository; THEFUCK_REPOSITORY names another copy.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import tomllib
from measure import PEERS, run, table

REPOSITORY = os.environ.get("THEFUCK_REPOSITORY", "https://github.com/nvbn/thefuck")
COMMIT = "c7e7e1d884d3bb241ea6448f72a989434c2a35ec"
DEPENDENCIES = ["pytest<8", "pytest-mock", "mock", "psutil", "colorama", "six", "decorator", "pyte", "setuptools<70"]
HERE = Path(__file__).resolve().parent / "thefuck"
STAND_IN = 'program() { for name; do touch "../bin/$name"; chmod +x "../bin/$name"; done; }'
LABELS = tomllib.loads((HERE / "labels.toml").read_text())


@dataclass
class Case:
    rule: str
    command: str
    output: str
    expected: list[str]

    @property
    def part(self) -> str:
        """A third of the rules, chosen by a hash of their names, were set aside while ours were written."""
        if self.rule in LABELS["unsafe"]:
            return "unsafe"
        if self.rule in LABELS["no_repair"] and not any(sign in self.output for sign in LABELS["failure_signs"]):
            return "no-repair"
        return "set-aside" if hashlib.sha256(self.rule.encode()).digest()[0] % 3 == 0 else "tuning"


def load_cases() -> list[Case]:
    home = PEERS / f"thefuck-{COMMIT[:7]}"
    source, python, recorded = home / "source", home / "python/bin/python", home / "cases.json"
    if not source.exists():
        run("git", "clone", "--quiet", "--no-checkout", REPOSITORY, source)
    run("git", "-C", source, "checkout", "--quiet", COMMIT)
    if not (home / "python/bin/pytest").exists():
        # It needs modules that Python 3.12 removed.
        channel = ["--override-channels", "-c", "conda-forge"]
        run("micromamba", "create", "-yqp", home / "python", *channel, "python=3.11", "pip")
        run(python, "-m", "pip", "install", *DEPENDENCIES)
    names = sorted(path.stem for path in (source / "thefuck/rules").glob("*.py"))
    rules = [name for name in names if any(fnmatch(name, pattern) for pattern in LABELS["scope"])]
    with tempfile.TemporaryDirectory() as empty:
        # With nothing on PATH, no rule can start a real tool.
        command = [str(python), str(HERE / "record.py"), str(recorded), *rules]
        subprocess.run(command, cwd=source, env={"PATH": empty, "HOME": empty}, check=True, capture_output=True)
    cases = [Case(**case) for case in json.loads(recorded.read_text())]
    return [case for case in cases if case.expected != [case.command]]


def propose(binary: Path, case: Case) -> str | None:
    """Our first remedy as one line. Nothing is run, and the folder holds only what the rule's tests pretend is there."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, programs = Path(scratch, "here"), Path(scratch, "bin")
        folder.mkdir()
        programs.mkdir()
        setup = LABELS.get("setup", {}).get(case.rule, "")
        subprocess.run(["sh", "-ec", f"{STAND_IN}\n{setup}"], cwd=folder, check=True)
        command = [str(binary), "fix", "--dry-run", "--no-llm", "--format=json", "--from-output=-", "--", case.command]
        variables = {"HOME": scratch, "SHELL": "bash", "PATH": f"{programs}:{os.environ['PATH']}"}
        variables |= LABELS["variables"].get(case.rule, {})
        done = subprocess.run(
            command, cwd=folder, env=variables, input=case.output, text=True, capture_output=True, check=True
        )
    report = json.loads(done.stdout)
    if report["command"] is None:
        return None
    return f"{report['command']} && {case.command}" if report["rerun"] else str(report["command"])


def words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return [line]


def plain(line: str) -> list[tuple[list[str], list[str]]]:
    """Each command's options, in no order, and its other words, after the rewrites that keep a remedy's meaning."""
    for rewrite in LABELS["equivalent"]:
        line = re.sub(rewrite["pattern"], rewrite["as"], line)
    commands = [words(command) for command in line.split(" && ")]
    return [(sorted(w for w in ws if w.startswith("-")), [w for w in ws if not w.startswith("-")]) for ws in commands]


def judge(case: Case, ours: str | None) -> str:
    if ours is None:
        return "none"
    if words(ours) in map(words, case.expected):
        return "same"
    return "equivalent" if plain(ours) in map(plain, case.expected) else "wrong"


def main(binary: Path, listed_part: str | None) -> None:
    tallies: dict[str, Counter[str]] = {part: Counter() for part in ("tuning", "set-aside", "no-repair", "unsafe")}
    for case in load_cases():
        ours = propose(binary, case)
        verdict = judge(case, ours)
        tallies[case.part][verdict] += 1
        if case.part == listed_part and verdict != "same":
            print(f"{verdict}: {case.rule}: {case.command!r} {case.output[:400]!r}\n  {case.expected[:3]}\n  {ours}")
    both = tallies["tuning"] + tallies["set-aside"]
    rows = {
        "Used for tuning": tallies["tuning"],
        "Set aside at first": tallies["set-aside"],
        "Both": both,
        "Both, and those with nothing to repair": both + tallies["no-repair"],
    }
    print(f"## Remedies\n\nthefuck's cases at {COMMIT[:7]}, without {tallies['unsafe'].total()} unsafe ones.\n")
    head = ["Cases", "Count", "Same remedy", "Equivalent (model-labelled)", "None", "Wrong", "Right"]
    table(head, [row(name, tally) for name, tally in rows.items()])


def row(name: str, tally: Counter[str]) -> list[object]:
    total, right = tally.total(), tally["same"] + tally["equivalent"]
    wrong = f"{tally['wrong']} ({tally['wrong'] / total:.1%})"
    return [name, total, tally["same"], tally["equivalent"], tally["none"], wrong, f"{right / total:.1%}"]


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[3] if sys.argv[2:3] == ["--list"] else None)

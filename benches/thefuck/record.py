"""Runs thefuck's tests of some rules, and writes down each failure in them with the corrections that it gets.

Usage, in a checkout of thefuck and with its dependencies: record.py OUTPUT RULE...
"""

import contextlib
import importlib
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

cases: dict[tuple[str, str], dict[str, Any]] = {}


def note(rule: str, command: Any, corrections: str | list[str]) -> None:
    expected = [corrections] if isinstance(corrections, str) else list(corrections)
    if command.script.strip() and isinstance(command.output, str) and expected:
        case = {"rule": rule, "command": command.script, "output": command.output, "expected": []}
        known = cases.setdefault((command.script, command.output), case)["expected"]
        known.extend(line for line in expected if line not in known)


def watch(rule: str) -> None:
    """Wraps the rule before its tests import it, so that it is asked while their mocks are in place."""
    module: Any = importlib.import_module(f"thefuck.rules.{rule}")
    match: Callable[[Any], Any] = module.match
    correct: Callable[[Any], Any] = module.get_new_command

    def watched_match(command: Any) -> Any:
        matches = match(command)
        # A test of matching may lack the mocks that a correction needs.
        with contextlib.suppress(Exception):
            if matches:
                note(rule, command, correct(command))
        return matches

    def watched_correct(command: Any) -> Any:
        corrections = correct(command)
        corrections = corrections if isinstance(corrections, str) else list(corrections)
        # Many tests leave out the output that their rule needs, and so show no failure.
        with contextlib.suppress(Exception):
            if command.output or match(command):
                note(rule, command, corrections)
        return corrections

    module.match, module.get_new_command = watched_match, watched_correct


def main(output: str, rules: list[str]) -> None:
    sys.path.insert(0, os.getcwd())
    for rule in rules:
        watch(rule)
    tests = [str(path) for rule in rules if (path := Path(f"tests/rules/test_{rule}.py")).exists()]
    importlib.import_module("pytest").main(["-q", "--tb=no", "-p", "no:cacheprovider", *tests])
    Path(output).write_text(json.dumps(list(cases.values())))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])

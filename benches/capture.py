#!/usr/bin/env python3
"""`capture` with no cases, bare and with the function named, and `review` of many functions."""

import json
import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from measure import CORPUS, REPEATS, Measured, run, table, typical

APPLICATION_FILES = 5000
REVIEWED_FUNCTIONS = 100

HELPER = "export const initials = (name) => name.split(' ').map((word) => word[0]).join('');\n"

# Each has a part for before the change and for after it.
CHANGED_BODIES = [
    ("(text, n) => text.slice(0, n + NUMBER{}).trim()", "", " + 1"),
    ("(list) => list.filter((item) => item {} NUMBER).length", ">", ">="),
    ("(a, b) => Math.{}(a / b) + NUMBER", "floor", "round"),
    ("(n) => {} + NUMBER", "n * 2", "2 * n"),
]


def commit(repository: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for command in (["init", "--quiet"], ["add", "--all"], [*author, "commit", "--quiet", "--message", "Change"]):
        run("git", "-C", repository, *command, weigh=False)


def application(scratch: str) -> dict[str, object]:
    """The request for a fix of a helper that every file of a large application uses."""
    page = "import {{ initials }} from '../names.js';\nexport const badge{0} = (user) => initials(user.name) + {0};\n"
    repository = Path(scratch) / "application"
    commit(repository, {"names.js": HELPER} | {f"pages/{n}.js": page.format(n) for n in range(APPLICATION_FILES)})
    commit(repository, {"names.js": HELPER.replace("word[0]", "word.charAt(0).toUpperCase()")})
    return {"source": str(repository), "entry": "names.js", "exportName": "initials"}


def capture(binary: str, request: Mapping[str, object], scratch: str) -> Measured:
    states = [Path(tempfile.mkdtemp(dir=scratch)) / "run" for _ in range(REPEATS)]
    # A bare capture ends with 2 if it has to ask which of several functions is meant.
    exits = (0,) if "entry" in request else (0, 2)
    return typical(run(binary, "capture", "--state", it, "--json", json.dumps(request), exits=exits) for it in states)


def row(binary: str, name: str, request: Mapping[str, object], scratch: str) -> list[object]:
    named_request = {key: value for key, value in request.items() if key != "cases"}
    bare_request = {key: value for key, value in named_request.items() if key not in ("entry", "exportName")}
    named, bare = capture(binary, named_request, scratch), capture(binary, bare_request, scratch)
    report = json.loads(named.output)
    times = [f"{named.seconds:.2f} s", f"{bare.seconds:.2f} s", f"{bare.seconds / named.seconds:.1f}"]
    return [name, report["inputs"], len(report["cases"]), *times]


def review(binary: str, scratch: str) -> list[object]:
    repository = Path(scratch) / "reviewed"
    for side in (0, 1):
        files = {}
        for number in range(REVIEWED_FUNCTIONS):
            body, *parts = CHANGED_BODIES[number % len(CHANGED_BODIES)]
            code = body.format(parts[side]).replace("NUMBER", str(number))
            files[f"{number}.js"] = f"export const f{number} = {code};\n"
        commit(repository, files)
    os.chdir(repository)
    command = [binary, "review", "--base", "HEAD^", "--no-model", "--no-cache", "--format", "json"]
    measured = typical(run(*command) for _ in range(REPEATS))
    report = json.loads(measured.output)
    return [report["functionsRun"], len(report["behaviour"]), f"{measured.seconds:.1f} s"]


def main(binary: str) -> None:
    print(f"## Generating a witness\n\nThe whole command; medians of {REPEATS}.\n")
    with tempfile.TemporaryDirectory() as scratch:
        requests = {path.stem: json.loads(path.read_text()) for path in sorted((CORPUS / "requests").glob("*.json"))}
        requests[f"a made-up application of {APPLICATION_FILES} files"] = application(scratch)
        rows = (row(binary, name, request, scratch) for name, request in requests.items())
        table(["Fix", "Inputs tried", "Cases", "Function named", "Bare", "Ratio"], rows)
        print("## Reviewing a change\n\nSmall made-up functions, each in a file of its own.\n")
        table(["Functions run", "Seen to differ", "Time"], [review(str(Path(binary).resolve()), scratch)])


if __name__ == "__main__":
    main(sys.argv[1])

#!/usr/bin/env python3
"""What `audit` costs when little has changed, with more witnesses, and on ten times the fleet.

BENCH_FLEET_MB is the size of the large fleet (default 500), which has two repositories for each MB.
"""

import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import CORPUS, REPEATS, Measured, capture, fleet, run, table, typical

FLEET_MB = int(os.environ.get("BENCH_FLEET_MB", "500"))
SOURCE = re.compile(r"(?<!\.d)\.([cm]?[jt]s|[jt]sx)$")
# A statement that returns a value. A method named `return` is followed by its parameters and a body.
RETURN = re.compile(rb"(?<![\w$.\"'`/|\\-])return(?= ?[\w$\"'`\[{(!+-])(?![\w$])(?! ?\([\w$, ]*\) ?[{:])")

File = tuple[str, bytes]


def git(repo: Path, *arguments: object, stdin: bytes = b"") -> None:
    settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "core.compression=1"]
    command = ["git", "-C", str(repo), *settings, *map(str, arguments)]
    subprocess.run(command, input=stdin, check=True, env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull})


def sources(repo: Path) -> list[Path]:
    return sorted(path for path in repo.rglob("*") if SOURCE.search(path.name) and path.is_file())


def audit(binary: str, witnesses: Path, targets: Path, cache: Path, weigh: bool = False) -> Measured:
    options = ["--witness", witnesses, "--cache", cache, "--format", "json"]
    return run(binary, "audit", *options, targets / "*", exits=(0, 1), weigh=weigh)


def cold(binary: str, witnesses: Path, targets: Path, cache: Path, weigh: bool = False) -> Measured:
    def once() -> Measured:
        shutil.rmtree(cache, ignore_errors=True)
        return audit(binary, witnesses, targets, cache, weigh)

    return typical(once() for _ in range(REPEATS))


def with_share(part: Measured, whole: Measured) -> str:
    if json.loads(part.output)["findings"] != json.loads(whole.output)["findings"]:
        sys.exit("a cached run's findings differ from the cold run's")
    return f"{part.seconds:.3f} s ({part.seconds / whole.seconds:.1%})"


def changes(binary: str, witnesses: Path, scratch: Path, kind: str) -> list[object]:
    """Cold, unchanged, and after a commit to one ordinary file of the repository that has the most files."""
    cache, targets = scratch / "cache", scratch / kind
    repo = max((scratch / "checkouts").iterdir(), key=lambda repo: len(sources(repo)))
    files = sorted(sources(repo), key=lambda path: path.stat().st_size)

    def after_a_commit() -> Measured:
        with files[len(files) // 2].open("a") as file:
            file.write(f"\nfunction added{time.time_ns()}(text) {{ return text + '!'; }}\n")
        git(repo, "commit", "-qam", "Add a function")
        git(repo, "push", "-q", scratch / "bare" / repo.name, "HEAD")
        return audit(binary, witnesses, targets, cache)

    first = cold(binary, witnesses, targets, cache)
    unchanged = typical(audit(binary, witnesses, targets, cache) for _ in range(REPEATS))
    changed = typical(after_a_commit() for _ in range(REPEATS))
    label = f"{kind}, {len(json.loads(first.output)['witnesses'])}"
    return [label, f"{first.seconds:.2f} s", with_share(unchanged, first), with_share(changed, first)]


def distinct(code: bytes, numbers: random.Random) -> bytes:
    """Gives the file, and every `return` of a value, a number of its own. It all still does what it did."""
    marked = RETURN.sub(lambda _: b"return %d, " % numbers.getrandbits(32), code)
    return marked + b"\n;%d;\n" % numbers.getrandbits(64)


def tenth(seed: int) -> list[File]:
    """A tenth of the large fleet. Every tenth is made from the same files."""
    packages, numbers, size, files = fleet(), random.Random(seed), 0, []
    random.Random(0).shuffle(packages)
    for lap in itertools.count():
        for path in itertools.chain.from_iterable(map(sources, packages)):
            files.append((f"{lap}/{path.relative_to(CORPUS / 'fleet')}", distinct(path.read_bytes(), numbers)))
            size += path.stat().st_size
            if size * 10 >= FLEET_MB * 1e6:
                return files
    raise AssertionError("the laps never end")


def commit_stream(files: list[File]) -> Iterator[bytes]:
    yield b"commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n"
    for name, code in files:
        yield b"M 644 inline %s\ndata %d\n%s\n" % (name.encode(), len(code), code)


def large_fleet() -> Path:
    """Ten folders of bare repositories, kept for later runs."""
    folder, count = CORPUS / f"distinct-{FLEET_MB}", max(1, FLEET_MB // 5)
    for seed in range(10):
        if (folder / str(seed)).exists():
            continue
        files, partial = tenth(seed), folder / ".partial"
        shutil.rmtree(partial, ignore_errors=True)
        for index in range(count):
            repo = partial / f"repo-{seed}-{index}"
            repo.mkdir(parents=True)
            git(repo, "init", "-q", "--bare", "--template=", "-b", "main")
            share = files[index * len(files) // count : (index + 1) * len(files) // count]
            git(repo, "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", stdin=b"".join(commit_stream(share)))
        partial.rename(folder / str(seed))
    return folder


def scale(binary: str, witnesses: Path, cache: Path) -> None:
    folder = large_fleet()
    small, large = (cold(binary, witnesses, folder / part, cache, weigh=True) for part in "0*")
    unchanged = typical(audit(binary, witnesses, folder / "*", cache) for _ in range(REPEATS))

    def row(megabytes: float, measured: Measured) -> list[object]:
        summary = json.loads(measured.output)["summary"]
        counts = [f"{summary[name]:,}" for name in ("repos", "files", "filesNotSearched", "probed", "new")]
        ratio = f"{measured.seconds / small.seconds:.1f}"
        return [f"{megabytes:g} MB", *counts, f"{measured.seconds:.1f} s", ratio, f"{measured.megabytes:.0f} MB"]

    print("The large fleet is the corpus with a seeded number in every file and every `return`, so that no file")
    print("repeats, nor any slice that has a `return`. It is cut into bare repositories, and audited cold with all")
    print(f"the witnesses. Unchanged, it then took {with_share(unchanged, large)}.\n")
    head = ["Code", "Repositories", "Files", "Not parsed", "Functions run", "Findings", "Time", "÷ a tenth", "Memory"]
    table(head, [row(FLEET_MB / 10, small), row(FLEET_MB, large)])


def main(binary: str, scratch: Path) -> None:
    witnesses, cache = scratch / "witnesses", scratch / "cache"
    for folder in ("witnesses", "checkouts", "bare"):
        (scratch / folder).mkdir()
    for repo in fleet():
        git(scratch / "checkouts", "clone", "-q", repo, repo.name)
        git(scratch / "bare", "clone", "-q", "--bare", repo, repo.name)
    for request in sorted((CORPUS / "requests").glob("*.json")):
        shutil.copy(capture(binary, request, str(scratch)) / "witness.json", witnesses / request.name)
    each = sorted(witnesses.iterdir())
    singles = sorted(cold(binary, witness, scratch / "checkouts", cache).seconds for witness in each)
    together = cold(binary, witnesses, scratch / "checkouts", cache).seconds

    print("## Audit\n")
    print(f"{len(fleet())} repositories. Times are medians of {REPEATS}; a cold run starts with an empty cache.\n")
    rows = (changes(binary, chosen, scratch, kind) for kind in ("checkouts", "bare") for chosen in (each[0], witnesses))
    table(["Fleet, witnesses", "Cold", "Unchanged", "After one small commit"], rows)
    median = singles[len(singles) // 2]
    alone = f"{median:.2f} s ({singles[0]:.2f} to {singles[-1]:.2f})"
    head = ["The median witness alone", f"All {len(each)} in one pass", "Ratio"]
    table(head, [[alone, f"{together:.2f} s", f"{together / median:.2f}"]])
    scale(binary, witnesses, cache)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))

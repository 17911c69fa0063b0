"""What the benchmark's sections share: timing a command, weighing its processes, and printing tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

CORPUS = Path(os.environ["CORPUS"])
PEERS = Path(os.environ["PEERS"])
REPEATS = int(os.environ["BENCH_REPEATS"])
SAMPLE_SECONDS = 0.025
JSCPD_OPTIONS = ["-f", "javascript,typescript,jsx,tsx,vue,svelte", "-z", "32mb", "--no-gitignore", "-r", "silent"]


@dataclass
class Measured:
    seconds: float
    megabytes: float
    output: str


def run(*command: object, weigh: bool = True, exits: Sequence[int] = (0,)) -> Measured:
    """Runs a command to its end. A failure ends the section, since a failed run's time means nothing."""
    argv = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        peaks, ended = [0], threading.Event()

        def sample() -> None:
            while weigh and not ended.wait(SAMPLE_SECONDS):
                peaks.append(tree_kilobytes(child.pid))

        sampler = threading.Thread(target=sample, daemon=True)
        start = time.perf_counter()
        child = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        if weigh:
            sampler.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in exits:
            errors.seek(0)
            sys.exit(f"{' '.join(argv[:2])} exited with {child.returncode}:\n{errors.read()[-2000:]}")
        output.seek(0)
        return Measured(seconds, max(*peaks, usage.ru_maxrss) * 1024 / 1e6, output.read())


def tree_kilobytes(pid: int) -> int:
    """The sum of the resident peaks of a process and its live descendants.

    It errs high: the peaks need not coincide, and shared pages count once for each process.
    """
    try:
        status = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in status if line.startswith("VmHWM:"))
    return own + sum(map(tree_kilobytes, children_of(pid)))


def children_of(pid: int) -> list[int]:
    children: list[int] = []
    try:
        for thread in Path(f"/proc/{pid}/task").iterdir():
            children += map(int, (thread / "children").read_text().split())
    except OSError:
        pass  # It ended meanwhile; the next sample sees what is left.
    return children


def typical(runs: Iterable[Measured]) -> Measured:
    """The median time, the highest memory and the last output."""
    done = list(runs)
    seconds = statistics.median(one.seconds for one in done)
    return Measured(seconds, max(one.megabytes for one in done), done[-1].output)


def fleet() -> list[Path]:
    return checkouts(CORPUS / "fleet")


def checkouts(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir())


def applications() -> Path | None:
    """The folder of checkouts that APPLICATIONS names."""
    named = os.environ.get("APPLICATIONS")
    if named and not Path(named).is_dir():
        sys.exit(f"APPLICATIONS is not a folder: {named}")
    return Path(named) if named else None


def jscpd(folder: Path) -> Measured:
    return typical(run(PEERS / "node_modules/.bin/jscpd", folder, *JSCPD_OPTIONS) for _ in range(REPEATS))


def capture(binary: str, request: Path, scratch: str) -> Path:
    """Captures a witness, and returns its new state folder."""
    state = Path(tempfile.mkdtemp(dir=scratch)) / "run"
    run(binary, "capture", "--state", state, "--input", request)
    return state


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(head)} |\n|---|{'---:|' * (len(head) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()

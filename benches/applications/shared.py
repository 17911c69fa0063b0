"""What the benchmarks on real applications share: their options, the checkouts, running fixrelay, and tables."""

import argparse
import csv
import json
import resource
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

Json = dict[str, Any]
Row = dict[str, str]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("binary")
    parser.add_argument("set", choices=["tuning", "held-out"])
    parser.add_argument("folder", type=Path, help="where the applications are, or are put")
    parser.add_argument("--only", action="append", default=[], metavar="NAME", help="may be repeated")
    parser.add_argument("--labels", type=Path, help="default: a file in labels/")
    parser.add_argument("--out", type=Path, help="where results and diffs are saved; default: in FOLDER/results")
    parser.add_argument("--rescore", action="store_true", help="score the saved results again, and run nothing")
    return parser


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def applications_in(sets: list[str]) -> dict[str, Row]:
    return {row["name"]: row for row in read_table(HERE / "list.tsv") if row["set"] in sets}


def git(repo: Path, *args: str) -> str:
    command = ["git", "-C", str(repo), "-c", "user.name=bench", "-c", "user.email=bench@example.com", *args]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def checkout_of(application: Row, folder: Path) -> Path:
    repo = folder / application["set"] / application["name"]
    if not repo.exists():
        repo.mkdir(parents=True)
        try:
            git(repo, "init", "--quiet")
            git(repo, "fetch", "--quiet", "--depth=1", application["address"], application["commit"])
            git(repo, "checkout", "--quiet", application["commit"])
        except subprocess.CalledProcessError:
            shutil.rmtree(repo)
            raise
    return repo


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_fixrelay(binary: str, arguments: list[str], answer: str) -> Json:
    """The command's JSON, with its `cpuSeconds`. If that lacks the list `answer`, it failed, and the list is empty."""
    before = cpu_seconds()
    command = [binary, *arguments, "--format", "json"]
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    result: Json = json.loads(ran.stdout or "{}")
    if answer not in result:
        print(f"This failed, and counts as finding nothing: {' '.join(command)}", file=sys.stderr)
        print(ran.stdout, ran.stderr, file=sys.stderr)
    return {answer: [], **result, "cpuSeconds": cpu_seconds() - before}


def print_table(heading: str, columns: list[str], rows: dict[str, Counter[str]]) -> Counter[str]:
    """Prints the rows and their total, and returns the total."""
    total: Counter[str] = sum(rows.values(), Counter())
    print(f"| {heading} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name, counts in {**rows, "all": total}.items():
        print(f"| {name} | {' | '.join(str(counts[column]) for column in columns)} |")
    print()
    return total

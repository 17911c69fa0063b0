#!/usr/bin/env python3
"""`relay` with fifty copies, each of which gets a plan: a worktree, a search for an edit, and its proof."""

import json
import resource
import statistics
import sys
import tempfile
from pathlib import Path

from measure import REPEATS, run, table

PLANS = 50
OTHER_FILES = (0, 1000)

BUGGY = """export function truncate(text, max) {
  if (text.length <= max) return text;
  return text.slice(0, max) + "...";
}
"""
FIXED = """export function truncate(text, max) {
  const chars = Array.from(text);
  if (chars.length <= max) return text;
  return chars.slice(0, max).join("") + "...";
}
"""


def copy_of(number: int) -> str:
    """One of three forms. No two copies have the same limit, so no result can serve two."""
    limit = 20 + number
    return [
        f'export const cut = (s, n = {limit}) => (s.length > n ? s.slice(0, n) + "..." : s);\n',
        (
            f"export function title(name) {{\n  if (name.length <= {limit}) return name;\n"
            f"  return `${{name.substring(0, {limit - 1})}}…`;\n}}\n"
        ),
        f'export function show(row, list) {{\n  list.append(row.id, row.note.slice(0, {limit}) + "...");\n}}\n',
    ][number % 3]


def commit(repo: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text, encoding="utf-8")
    git = ["git", "-C", repo, "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for command in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "Cut texts"]):
        run(*git, *command, weigh=False)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def relay(binary: str, source: Path, target: Path) -> tuple[float, float, int]:
    """Seconds, CPU seconds, and the number of verified plans."""
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--state", f"{scratch}/run", "--cache", f"{scratch}/cache", "--format", "json", "--no-source"]
        start = cpu_seconds()
        ran = run(binary, "relay", "HEAD", "--source", source, *options, "--to", target, weigh=False, exits=(0, 1))
        return ran.seconds, cpu_seconds() - start, sum(plan["verified"] for plan in json.loads(ran.output)["plans"])


def main(binary: str) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        for version in (BUGGY, FIXED):
            commit(source, {"text.js": version})
        for others in OTHER_FILES:
            target = Path(scratch, f"target-{others}")
            copies = {f"src/copy{number}.js": copy_of(number) for number in range(PLANS)}
            commit(target, copies | {f"docs/{it % 50}/{it}.md": f"Page {it}\n" * 200 for it in range(others)})
            seconds, cpu, verified = zip(*(relay(binary, source, target) for _ in range(REPEATS)))
            times = [f"{statistics.median(each):.1f} s" for each in (seconds, cpu)]
            rows.append([PLANS + others, min(verified), *times])
    print(f"## Making {PLANS} plans\n\nFrom the commit to the last diff, with no cache; medians of {REPEATS}.\n")
    table(["Files in the repository", "Verified", "Time", "CPU time"], rows)


if __name__ == "__main__":
    main(sys.argv[1])

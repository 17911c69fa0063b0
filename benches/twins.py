#!/usr/bin/env python3
"""Counts how many of the labelled helpers `fixrelay twins` puts into each group.

Usage: benches/twins.py TWINS.json LABELS.tsv [--missed]
"""

import csv
import json
import sys
from collections import Counter, defaultdict
from pathlib import Path


def main() -> None:
    places: dict[tuple[str, str], list[tuple[int, int, str]]] = defaultdict(list)
    for number, group in enumerate(json.loads(Path(sys.argv[1]).read_text())["groups"], 1):
        for member in group["members"]:
            for place in [member, *member["wrappers"]]:
                title = f"{number}. {group['name']}: {group['job']}"
                places[Path(place["repo"]).name, place["file"]].append((place["line"], place["endLine"], title))
    groups_of_fix: dict[str, Counter[str]] = defaultdict(Counter)
    with Path(sys.argv[2]).open() as labels:
        for row in csv.DictReader(labels, delimiter="\t"):
            first, last = map(int, row["lines"].split("-"))
            in_file = places[row["application"], row["file"]]
            titles = [title for start, end, title in in_file if start <= last and first <= end]
            groups_of_fix[row["fix"]][titles[0] if titles else "in no group"] += 1
            if not titles and "--missed" in sys.argv:
                print(row["fix"], f"{row['application']}/{row['file']}:{row['lines']}")
    for fix, groups in groups_of_fix.items():
        print(f"{fix}: {groups.total()} labelled")
        for title, count in groups.most_common():
            print(f"  {count:4} {title}")


if __name__ == "__main__":
    main()

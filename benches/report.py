#!/usr/bin/env python3
"""`report` on 10,000 findings in each format, beside Node parsing the same findings and printing them again."""

import json
import sys
import tempfile

from measure import CORPUS, REPEATS, capture, run, table, typical

FINDINGS = 10_000
REPRINT = "console.log(JSON.stringify(JSON.parse(fs.readFileSync(process.argv[1], 'utf8')), null, 2))"


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        state = capture(binary, CORPUS / "requests/slash-non-ascii.json", scratch)
        run(binary, "probe", "--state", state, f"{CORPUS}/fleet/slash2@2.0.0/index.js:2")
        record = next((state / "probes").iterdir())
        probe = json.loads(record.read_text())["probes"][0]
        probes = [probe | {"id": f"{n:012}", "group": f"{n:012}", "file": f"src/{n}.js"} for n in range(FINDINGS)]
        record.write_text(json.dumps({"probes": probes, "summary": None}))

        node = typical(run("node", "-e", REPRINT, record) for _ in range(REPEATS))
        rows = []
        for name in ["text", "json", "markdown", "html"]:
            ours = typical(run(binary, "report", "--state", state, "--format", name) for _ in range(REPEATS))
            size, ratio = len(ours.output.encode()) / 1e6, ours.seconds / node.seconds
            rows.append([name, f"{ours.seconds * 1000:.0f} ms", f"{size:.1f} MB", f"{ratio:.2f}"])
    print(f"## Reports\n\nOne real probe of {len(probe['cases'])} cases, repeated as {FINDINGS:,} findings.", end=" ")
    print(f"Node parses and prints their JSON in {node.seconds * 1000:.0f} ms.\n")
    table(["Format", "`fixrelay report`", "Size", "Ratio to Node"], rows)


if __name__ == "__main__":
    main(sys.argv[1])

#!/usr/bin/env bash
# The verdicts on the corpus's known copies, against Node's: speed counts only beside these.
set -euo pipefail

printf '## Known copies\n\nAny copy that was missed or misjudged, then the totals.\n\n'
"$(dirname "$0")/corpus/score" "$1" "$CORPUS" --recall 0.8 | sed 's/^/- /'

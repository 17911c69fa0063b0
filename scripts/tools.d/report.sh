# shellcheck shell=bash
# The HTML report is tested in a real browser. CHROMIUM may name one.
find_chromium() {
  local name
  for name in chromium chromium-browser google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    command -v "$name" && return
  done
}

if [[ -z ${CHROMIUM:-} ]] && ! CHROMIUM=$(find_chromium); then
  # conda-forge has no Chromium, so it comes from the system's packages, and unasked only for root, as in a container.
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    echo "error: the tests of the HTML report need Chromium or Chrome, and neither is on PATH" >&2
    echo "hint: install one with your package manager, or set CHROMIUM to its path" >&2
    exit 2
  fi
  echo "Installing chromium with apt-get" >&2
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core >&2
  CHROMIUM=$(find_chromium)
fi
export CHROMIUM
npm_install "$ROOT"

# Reviews each push to a pull request, in one comment that is kept up to date.
#
# The pull request is never checked out: its code is read from git and runs only in isolates.
# The variable FIXRELAY_URL is the address of a release's archive for x86-64 Linux.
name: Review

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Install fixrelay
        env:
          FIXRELAY_URL: ${{ vars.FIXRELAY_URL }}
        run: |
          mkdir "$RUNNER_TEMP/fixrelay"
          curl -fsSL "$FIXRELAY_URL" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/fixrelay"
          echo "$RUNNER_TEMP/fixrelay/bin" >> "$GITHUB_PATH"
      - env:
          GITHUB_TOKEN: ${{ github.token }}
          # Optional: without it, the parts that need no model still run.
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: fixrelay review

# Turns an issue into a pull request when somebody with write access labels it "autofix".
#
# The model's code runs only in `check` and `recheck`, which have no secret and a token that can only read the code.
# The variable FIXRELAY_URL is the address of a release's archive for x86-64 Linux.
# On GitHub Enterprise Server, name your own runners and change both artifact actions to @v3, the only one it runs.
name: Autofix

on:
  issues:
    types: [labeled]

permissions: {}

concurrency: autofix-${{ github.event.issue.number }}-${{ github.event.label.name }}

defaults:
  run:
    shell: bash

jobs:
  propose:
    if: github.event.label.name == 'autofix'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      issues: read
      pull-requests: read
    outputs:
      status: ${{ steps.propose.outputs.status }}
      base: ${{ steps.propose.outputs.base }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - &install
        name: Install fixrelay
        env:
          FIXRELAY_URL: ${{ vars.FIXRELAY_URL }}
        run: |
          mkdir "$RUNNER_TEMP/fixrelay"
          curl -fsSL "$FIXRELAY_URL" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/fixrelay"
          echo "$RUNNER_TEMP/fixrelay/bin" >> "$GITHUB_PATH"
      - id: propose
        env:
          GITHUB_TOKEN: ${{ github.token }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          fixrelay autofix --label autofix --stage propose --work "$RUNNER_TEMP/work" --format json |
            tee "$RUNNER_TEMP/result.json"
          jq -r '"status=\(.status)", "base=\(.base)"' "$RUNNER_TEMP/result.json" >> "$GITHUB_OUTPUT"
      - &hand-over-proposal
        uses: actions/upload-artifact@v7
        with:
          name: proposal
          path: ${{ runner.temp }}/work/proposal.json
          if-no-files-found: ignore
          overwrite: true
          retention-days: 1

  check:
    needs: propose
    if: needs.propose.outputs.status == 'proposed'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      outcome: ${{ steps.check.outcome }}
    steps: &check
      - &check-out-base
        uses: actions/checkout@v7
        with:
          ref: ${{ needs.propose.outputs.base }}
          persist-credentials: false
      - *install
      - &take-over-proposal
        uses: actions/download-artifact@v8
        with:
          name: proposal
          path: ${{ runner.temp }}/work
      # Install the toolchain that your checks need here, with its cache off.
      - id: check
        continue-on-error: true
        run: fixrelay autofix --stage check --work "$RUNNER_TEMP/work"
      - uses: actions/upload-artifact@v7
        with:
          name: checks
          path: ${{ runner.temp }}/work/checks.json
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  revise:
    needs: [propose, check]
    if: needs.check.outputs.outcome == 'failure'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - *check-out-base
      - *install
      # The proposal comes second, so that nothing from the job that ran the model's code can replace it.
      - &take-over-checks
        if: needs.check.result == 'success'
        uses: actions/download-artifact@v8
        with:
          name: checks
          path: ${{ runner.temp }}/work
      - *take-over-proposal
      - env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: fixrelay autofix --stage revise --work "$RUNNER_TEMP/work"
      - *hand-over-proposal

  recheck:
    needs: [propose, revise]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps: *check

  publish:
    needs: [propose, check, revise, recheck]
    if: ${{ !cancelled() && !failure() && needs.propose.result == 'success' && needs.propose.outputs.status != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - *check-out-base
      - *install
      - *take-over-checks
      - *take-over-proposal
      - env:
          GITHUB_TOKEN: ${{ github.token }}
          # Optional: with an app's or a personal token, the pull request's own checks start by themselves.
          AUTOFIX_GITHUB_TOKEN: ${{ secrets.AUTOFIX_GITHUB_TOKEN }}
        run: fixrelay autofix --label autofix --stage publish --work "$RUNNER_TEMP/work"

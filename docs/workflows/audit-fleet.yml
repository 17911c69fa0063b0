# Audits a fleet every night on four machines. Keep it in a private repository, with fixrelay.toml and the witnesses.
# On GitHub Enterprise Server, name your own runners and change both artifact actions to @v3, the only one it runs.
name: Audit the fleet

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: audit
        # The merge gives the verdict.
        continue-on-error: true
        uses: OWNER/fixrelay@v0.1.0
        with:
          shard: ${{ matrix.index }}/${{ strategy.job-total }}
          token: ${{ secrets.FLEET_READ_TOKEN }}
      - uses: actions/upload-artifact@v7
        with:
          name: audit-${{ matrix.index }}
          path: |
            ${{ steps.audit.outputs.results }}
            ${{ steps.audit.outputs.sarif }}
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: artifacts
      - name: Gather the shards' results
        run: mkdir results && find artifacts -name 'shard-*.json' -exec mv {} results \;
      - uses: OWNER/fixrelay@v0.1.0
        with:
          merge: results

# Audits one repository against the witnesses that its fixrelay.toml lists, and shows findings in code scanning.
name: Audit

on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read # upload-sarif needs it in a private repository.
  contents: read
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: audit
        uses: OWNER/fixrelay@v0.1.0
        with:
          # Only this repository's own code is cached.
          cache: true
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.audit.outputs.sarif }}
          category: fixrelay

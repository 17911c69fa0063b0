# A tag such as v1.2.3 publishes prebuilt binaries. A run by hand only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # Built in an older Ubuntu than the runner's, so that the binaries need no more than glibc 2.35.
          - { runner: ubuntu-24.04, container: "buildpack-deps:22.04" }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:22.04" }
          - { runner: macos-15 }
          - { runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Build, and run the main job once
        run: scripts/demo
      - name: Check that the tag is the crate's version
        if: github.ref_type == 'tag'
        run: test "$(target/release/fixrelay --version)" = "fixrelay ${GITHUB_REF_NAME#v}"
      - run: scripts/package target/release/fixrelay dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: dist/*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz *.tgz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.tgz SHA256SUMS

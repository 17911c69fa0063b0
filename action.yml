name: fixrelay audit
description: Check repositories against every bug that your team has fixed, by running their functions
branding:
  icon: search
  color: red

inputs:
  config:
    description: The configuration file
    default: fixrelay.toml
  shard:
    description: Audit only this share of the targets, written I/N
    default: 1/1
  arguments:
    description: Further arguments for `fixrelay audit`, one a line
    default: ""
  merge:
    description: A folder with the results of shards, to join instead of auditing
    default: ""
  token:
    description: Lists organisations and fetches private repositories. The default can read only this repository.
    default: ${{ github.token }}
  cache:
    description: >-
      Whether to keep the cache between runs. It holds the targets' code, and pull requests from forks can read a
      repository's caches, so it is on by default only in a private repository.
    default: ${{ github.event.repository.private }}
  version:
    description: The release to install, unless fixrelay is on PATH. The default is the version of the action's own source.
    default: ""

outputs:
  results:
    description: The JSON results, for a later merge
    value: ${{ steps.places.outputs.results }}
  sarif:
    description: The folder with a SARIF file for each repository
    value: ${{ steps.places.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install fixrelay
      shell: bash
      env:
        # gh reads one of the two, by the kind of host.
        GH_TOKEN: ${{ github.token }}
        GH_ENTERPRISE_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.action_repository || github.repository }}
        VERSION: ${{ inputs.version }}
      run: |
        command -v fixrelay && exit
        # The token belongs to the server that runs this job.
        export GH_HOST=${GITHUB_SERVER_URL#*://}
        # Not the action's ref, which may be a commit or a branch.
        VERSION=${VERSION:-v$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml" | head -n 1)}
        case $RUNNER_OS-$RUNNER_ARCH in
          Linux-X64) name=fixrelay-x86_64-unknown-linux-gnu ;;
          Linux-ARM64) name=fixrelay-aarch64-unknown-linux-gnu ;;
          macOS-X64) name=fixrelay-x86_64-apple-darwin ;;
          macOS-ARM64) name=fixrelay-aarch64-apple-darwin ;;
          *) echo "::error::fixrelay has no release for $RUNNER_OS on $RUNNER_ARCH" && exit 2 ;;
        esac
        cd "$(mktemp -d "$RUNNER_TEMP/fixrelay-XXXXXX")"
        gh release download "$VERSION" --pattern "$name.tar.gz" --pattern SHA256SUMS
        shasum --algorithm 256 --check --ignore-missing SHA256SUMS
        tar -xzf "$name.tar.gz"
        echo "$PWD/$name/bin" >> "$GITHUB_PATH"

    - name: Choose the output folder
      id: places
      shell: bash
      env:
        SHARD: ${{ inputs.shard }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/fixrelay-XXXXXX")
        echo "results=$folder/shard-${SHARD//[^0-9]/-}.json" >> "$GITHUB_OUTPUT"
        echo "sarif=$folder/sarif" >> "$GITHUB_OUTPUT"

    # An entry is never replaced, so each run saves under a key of its own and restores the newest.
    - uses: actions/cache/restore@v5
      id: restore
      if: inputs.cache == 'true' && inputs.merge == ''
      with:
        path: ${{ runner.temp }}/fixrelay-cache
        key: fixrelay-${{ github.job }}-${{ inputs.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: fixrelay-${{ github.job }}-${{ inputs.shard }}-

    - name: Audit
      if: inputs.merge == ''
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        FIXRELAY_CACHE: ${{ runner.temp }}/fixrelay-cache
        CONFIG: ${{ inputs.config }}
        SHARD: ${{ inputs.shard }}
        ARGUMENTS: ${{ inputs.arguments }}
        RESULTS: ${{ steps.places.outputs.results }}
        SARIF: ${{ steps.places.outputs.sarif }}
      run: |
        arguments=(--shard "$SHARD" --out "$RESULTS" --sarif "$SARIF")
        if [[ $CONFIG ]]; then arguments+=("$CONFIG"); fi
        while IFS= read -r line; do
          if [[ $line ]]; then arguments+=("$line"); fi
        done <<< "$ARGUMENTS"
        fixrelay audit "${arguments[@]}"

    # Findings fail the job, and a failed job would save nothing.
    - uses: actions/cache/save@v5
      if: always() && steps.restore.outcome == 'success'
      with:
        path: ${{ runner.temp }}/fixrelay-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - name: Join the shards
      if: inputs.merge != ''
      shell: bash
      env:
        FOLDER: ${{ inputs.merge }}
      run: fixrelay report --merge "$FOLDER"/*.json

# Measures a list of the suite's kernels against the default branch, spread over several jobs.
# It expects gpubench as a submodule in third_party/gpubench.
name: Benchmark kernels
on:
  workflow_dispatch:
    inputs:
      kernels:
        description: Names or globs, between commas. Empty for all
      shards:
        description: How many jobs, from 1 to 64
        default: '2'
permissions:
  contents: read
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      shards: ${{ steps.shards.outputs.list }}
    steps:
      - id: shards
        env:
          COUNT: ${{ inputs.shards }}
        run: |
          if [[ ! $COUNT =~ ^[1-9][0-9]?$ ]] || ((COUNT > 64)); then
            echo "shards must be a number from 1 to 64." >&2
            exit 2
          fi
          echo "list=[$(seq -s, -f "\"%g/$COUNT\"" "$COUNT")]" >>"$GITHUB_OUTPUT"
  measure:
    needs: plan
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: true
      - uses: ./third_party/gpubench/deploy/ci
        with:
          server: ${{ vars.GPUBENCH_SERVER }}
          token: ${{ secrets.GPUBENCH_TOKEN }}
          ca: ${{ vars.GPUBENCH_CA }}
          wheel: ${{ vars.GPUBENCH_WHEEL }}
          wheel-sha256: ${{ vars.GPUBENCH_WHEEL_SHA256 }}
          kernels: ${{ inputs.kernels }}
          shard: ${{ matrix.shard }}

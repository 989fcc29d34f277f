# Gates pull requests and merge queues on a benchmark that the project already has. Require the check `gate`.
# It expects gpubench as a submodule in third_party/gpubench.
#
# A pull request is gated with --fail-on terms,outputs. A reviewer accepts a deliberate change of a
# case's terms or outputs with the label benchmark-change.
#
# Nothing in this file keeps a fork off your runner, since a fork's pull request can edit the file. Under
# Settings > Actions > General, require approval for all external contributors. See gpubench's docs/ci.md.
name: Benchmarks
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  # Pushes give the default branch its baselines. Any other base branch is measured here.
  base:
    if: >-
      (github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository &&
      github.base_ref != github.event.repository.default_branch) ||
      (github.event_name == 'merge_group' &&
      github.event.merge_group.base_ref != format('refs/heads/{0}', github.event.repository.default_branch))
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: true
      - name: Check out the base
        env:
          BASE: ${{ github.base_ref || github.event.merge_group.base_ref }}
        run: third_party/gpubench/deploy/ci/checkout_base.sh
      - name: Run the benchmark
        run: ./benchmark --benchmark_repetitions=5 --benchmark_out=results.json
      - uses: ./third_party/gpubench/deploy/ci
        with:
          server: ${{ vars.GPUBENCH_SERVER }}
          token: ${{ secrets.GPUBENCH_TOKEN }}
          ca: ${{ vars.GPUBENCH_CA }}
          wheel: ${{ vars.GPUBENCH_WHEEL }}
          wheel-sha256: ${{ vars.GPUBENCH_WHEEL_SHA256 }}
          results: results.json
          baseline: true

  # A fork's pull request is not measured, since it gets no token.
  measure:
    needs: base
    if: >-
      !cancelled() && (needs.base.result == 'success' || needs.base.result == 'skipped') &&
      (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: true
      - name: Run the benchmark
        run: ./benchmark --benchmark_repetitions=5 --benchmark_out=results.json
      - uses: ./third_party/gpubench/deploy/ci
        with:
          server: ${{ vars.GPUBENCH_SERVER }}
          token: ${{ secrets.GPUBENCH_TOKEN }}
          ca: ${{ vars.GPUBENCH_CA }}
          wheel: ${{ vars.GPUBENCH_WHEEL }}
          wheel-sha256: ${{ vars.GPUBENCH_WHEEL_SHA256 }}
          results: results.json

  # This job always runs, since GitHub counts a skipped job as a passed check.
  gate:
    needs: [base, measure]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - name: Require a measurement that passed
        env:
          BASE: ${{ needs.base.result }}
          MEASURE: ${{ needs.measure.result }}
        run: |
          if [[ $MEASURE == success ]]; then
            exit 0
          elif [[ $BASE == skipped && $MEASURE == skipped ]]; then
            echo "Nothing was measured. If this change is a fork's, read it, push it to a branch of" \
              "this repository, and open a pull request from there." >&2
          else
            echo "The benchmarks did not pass (base: $BASE, measure: $MEASURE). See those jobs' logs." >&2
          fi
          exit 1

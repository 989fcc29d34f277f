# Gates pull requests on a benchmark that the project already has. Pushes to main give the baselines.
# It expects gpubench as a submodule in third_party/gpubench.
name: Benchmarks
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  gate:
    # A fork's code must not run on a machine of the lab.
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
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
          results: results.json

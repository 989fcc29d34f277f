name: gpubench
description: Fail a job if a benchmark got slower or broke, and put the report into the job's summary
inputs:
  server:
    description: The daemon, as HOST:PORT, unix:PATH or local
    required: true
  token:
    description: Its token, from a secret. Posting needs the role post, and running a suite the role run
  ca:
    description: How to know the daemon, as its login line has it after --ca
  results:
    description: Result files to post, as names or globs on lines of their own. Without any, the suite runs
  base:
    description: The branch to compare with
    default: ${{ github.base_ref || github.event.merge_group.base_ref || github.event.repository.default_branch || 'main' }}
  kernels:
    description: For a suite, the kernels to run, as names or globs
  shard:
    description: I/N, for one of N jobs that share the work
  key:
    description: What the shards of one post share
    default: ${{ github.run_id }}-${{ github.job }}
  arguments:
    description: Further flags, between spaces, such as --threshold 3%
  accepted:
    description: If true, cases' terms and outputs may change. Otherwise the gate has --fail-on terms,outputs
    default: ${{ contains(github.event.pull_request.labels.*.name, 'benchmark-change') }}
  baseline:
    description: If true, the results are stored as the base branch's own, with no gate. Run checkout_base.sh first
  wheel:
    description: The URL or path of a wheel of gpubench-tools. Without one, the client on PATH serves, or one is built
  wheel-sha256:
    description: The wheel's checksum, which a URL needs
runs:
  using: composite
  steps:
    - name: Install, find or build the client
      shell: bash
      env:
        GPUBENCH_WHEEL: ${{ inputs.wheel }}
        GPUBENCH_WHEEL_SHA256: ${{ inputs.wheel-sha256 }}
      run: '"$GITHUB_ACTION_PATH/install.sh" >>"$GITHUB_PATH"'
    - name: Gate
      shell: bash
      env:
        GPUBENCH_SERVER: ${{ inputs.server }}
        GPUBENCH_TOKEN: ${{ inputs.token }}
        GPUBENCH_CA: ${{ inputs.ca }}
        RESULTS: ${{ inputs.results }}
        BASE: ${{ inputs.base }}
        BASELINE: ${{ inputs.baseline }}
        ACCEPTED: ${{ inputs.accepted }}
        KERNELS: ${{ inputs.kernels }}
        SHARD: ${{ inputs.shard }}
        KEY: ${{ inputs.key }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: REPORTS=$RUNNER_TEMP/gpubench "$GITHUB_ACTION_PATH/gate.sh" >>"$GITHUB_STEP_SUMMARY"

# Jobs to copy into .gitlab-ci.yml. They expect gpubench as a submodule in third_party/gpubench, and
# GPUBENCH_SERVER, GPUBENCH_CA and a masked GPUBENCH_TOKEN among the project's variables. Those must not
# be protected, or merge requests do not get them. GPUBENCH_WHEEL and GPUBENCH_WHEEL_SHA256 may name a
# prebuilt client.
#
# A merge request is gated with --fail-on terms,outputs. A reviewer accepts a deliberate change of a
# case's terms or outputs with the label benchmark-change, and then starts a new pipeline.
.gpubench:
  variables:
    GIT_DEPTH: '0'
    GIT_SUBMODULE_STRATEGY: normal
  before_script:
    - export BASE=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
    - case ,${CI_MERGE_REQUEST_LABELS:-}, in *,benchmark-change,*) export ACCEPTED=true ;; esac
    - third_party/gpubench/deploy/ci/trust.sh
    - client=$(third_party/gpubench/deploy/ci/install.sh)
    - export PATH=$client:$PATH
  artifacts:
    when: always
    reports:
      junit: gpubench-reports/verdicts.xml

# Gates merge requests on a benchmark that the project already has. The default branch gives the baselines.
benchmarks:
  extends: .gpubench
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - ./benchmark --benchmark_repetitions=5 --benchmark_out=results.json
    - RESULTS=results.json third_party/gpubench/deploy/ci/gate.sh

# Gives a baseline to a merge request whose target is not the default branch. Its stage is .pre, so that
# it ends before the gate and gets no artifact that was built from the merge request.
benchmarks-base:
  extends: .gpubench
  stage: .pre
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_TARGET_BRANCH_NAME != $CI_DEFAULT_BRANCH
  script:
    - git fetch origin "+refs/heads/$BASE:refs/remotes/origin/$BASE"
    - third_party/gpubench/deploy/ci/checkout_base.sh
    - ./benchmark --benchmark_repetitions=5 --benchmark_out=results.json
    - BASELINE=true RESULTS=results.json third_party/gpubench/deploy/ci/gate.sh
  # The base's verdicts are left out of the merge request's test report.
  artifacts: null

# Measures the suite's kernels that the variable KERNELS lists, in a pipeline that is started by hand.
kernels:
  extends: .gpubench
  parallel: 2
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"
  script:
    - git fetch origin "+refs/heads/$BASE:refs/remotes/origin/$BASE"
    - SHARD=$CI_NODE_INDEX/$CI_NODE_TOTAL third_party/gpubench/deploy/ci/gate.sh

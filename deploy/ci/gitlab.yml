# Jobs to copy into .gitlab-ci.yml. They expect gpubench as a submodule in third_party/gpubench, and
# GPUBENCH_SERVER, GPUBENCH_CA and a masked GPUBENCH_TOKEN among the project's variables.
.gpubench:
  variables:
    GIT_DEPTH: '0'
    GIT_SUBMODULE_STRATEGY: normal
  before_script:
    - export BASE=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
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

# Measures the suite's kernels that the variable KERNELS lists, in a pipeline that is started by hand.
kernels:
  extends: .gpubench
  parallel: 2
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"
  script:
    - git fetch origin "+refs/heads/$BASE:refs/remotes/origin/$BASE"
    - SHARD=$CI_NODE_INDEX/$CI_NODE_TOTAL third_party/gpubench/deploy/ci/gate.sh

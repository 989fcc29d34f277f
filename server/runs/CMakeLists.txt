gpubench_library(runs USES
  gpubench_analysis gpubench_build gpubench_measure gpubench_storage gpubench_suite spdlog::spdlog)

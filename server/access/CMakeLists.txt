gpubench_library(access USES gpubench_storage spdlog::spdlog)

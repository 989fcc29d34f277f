gpubench_library(pool USES spdlog::spdlog)

gpubench_library(build USES gpubench_pool)

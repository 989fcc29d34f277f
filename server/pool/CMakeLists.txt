gpubench_library(pool)

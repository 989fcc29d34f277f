gpubench_library(common)

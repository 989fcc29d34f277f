gpubench_library(analysis)

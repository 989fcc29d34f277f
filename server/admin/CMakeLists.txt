gpubench_library(admin USES gpubench_execution)

gpubench_library(plan USES gpubench_common re2)

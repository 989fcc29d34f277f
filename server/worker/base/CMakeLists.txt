gpubench_library(worker_base USES gpubench_common re2 ${CMAKE_DL_LIBS})

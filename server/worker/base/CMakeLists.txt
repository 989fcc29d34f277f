gpubench_library(worker_base USES gpubench_common ${CMAKE_DL_LIBS})

gpubench_library(worker_base USES ${CMAKE_DL_LIBS})

if(GPUBENCH_CUDA)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(NOT GPUBENCH_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "gpubench: building without the CUDA Toolkit 13, so with the cpu device only")
  add_subdirectory(absent)
  return()
endif()

message(STATUS "gpubench: building the cuda device with CUDA ${CUDAToolkit_VERSION}")
gpubench_library(worker_cuda USES gpubench_worker_base)
# Headers only: the toolkit's libraries are loaded at run time.
target_include_directories(gpubench_worker_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
gpubench_share("${CMAKE_CURRENT_SOURCE_DIR}/kernels" cuda)

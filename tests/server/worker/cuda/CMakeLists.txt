if(NOT GPUBENCH_HAS_CUDA)
  message(STATUS "gpubench: without the CUDA Toolkit, the cuda device's tests are not built")
  return()
endif()

add_subdirectory(fake)
gpubench_test(worker_cuda
  USES gpubench_worker_harness gpubench_worker_cuda gpubench_worker_cpu
  NEEDS gpubench-worker gpubench_fake_cuda)
if(TARGET gpubench_fake_cupti)
  add_dependencies(worker_cuda_test gpubench_fake_cupti)
endif()

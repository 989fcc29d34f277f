add_library(gpubench_worker_harness STATIC harness.cc)
target_link_libraries(gpubench_worker_harness PUBLIC gpubench_common gpubench_testing)
target_precompile_headers(gpubench_worker_harness REUSE_FROM gpubench_testing)

gpubench_test(worker USES gpubench_worker_base gpubench_worker_python NEEDS gpubench-worker)
# Empty without a toolkit, and then the test that compares our headers with its own is skipped.
set(toolkit_include "")
if(GPUBENCH_HAS_CUDA)
  set(toolkit_include "${GPUBENCH_CUDA_INCLUDE}")
endif()
set_source_files_properties(floats_test.cc
  PROPERTIES COMPILE_DEFINITIONS GPUBENCH_TOOLKIT_INCLUDE="${toolkit_include}")

add_subdirectory(cuda)

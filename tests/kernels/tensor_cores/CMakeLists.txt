gpubench_test(tensor_cores NEEDS gpubench gpubenchd gpubench-worker)
target_include_directories(tensor_cores_test PRIVATE "${PROJECT_SOURCE_DIR}/kernels")

gpubench_test(catalog USES tomlplusplus::tomlplusplus NEEDS gpubench gpubenchd gpubench-worker)
target_compile_definitions(catalog_test PRIVATE
  GPUBENCH_HAS_CUDA=$<IF:$<TARGET_EXISTS:gpubench_fake_cuda>,true,false>)
if(TARGET gpubench_fake_cuda)
  add_dependencies(catalog_test gpubench_fake_cuda)
endif()
add_subdirectory(tensor_cores)

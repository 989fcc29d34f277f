gpubench_test(e2e USES gpubench_grpc NEEDS gpubench gpubenchd)
# gRPC brings -pthread, and with it a macro that would rule out the tests' precompiled header.
target_compile_options(e2e_test PRIVATE -U_REENTRANT)
foreach(fake gpubench_fake_cuda gpubench_fake_cupti)
  if(TARGET ${fake})
    add_dependencies(e2e_test ${fake})
  endif()
endforeach()

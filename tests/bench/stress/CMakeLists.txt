find_package(SQLiteCpp REQUIRED)
gpubench_sources(sources)
add_executable(stress main.cc ${sources})
target_link_libraries(stress PRIVATE gpubench_client_rpc SQLiteCpp)
add_dependencies(stress gpubenchd gpubench_fake_cuda)

add_test(NAME stress.short COMMAND stress --short)
set_tests_properties(stress.short PROPERTIES LABELS stress TIMEOUT 300 SKIP_RETURN_CODE 77)

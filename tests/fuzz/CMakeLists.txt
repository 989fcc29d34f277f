gpubench_test(fuzz USES gpubench_importers gpubench_suite)

# Only run.sh builds it, with clang.
add_executable(fuzzer EXCLUDE_FROM_ALL main.cc targets.cc)
target_link_libraries(fuzzer PRIVATE gpubench_importers gpubench_suite)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

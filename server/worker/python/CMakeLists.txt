gpubench_library(worker_python USES gpubench_worker_base)
gpubench_share("${CMAKE_CURRENT_SOURCE_DIR}/host" python)
# For suites that are Python files, whose environments need not have it.
gpubench_share("${PROJECT_SOURCE_DIR}/client/python" package)

add_library(gpubench-python MODULE main.cc)
target_link_libraries(gpubench-python PRIVATE gpubench_worker)
target_precompile_headers(gpubench-python REUSE_FROM gpubench_proto)
# The interpreter's packages bring their own copies of much that it links.
target_link_options(gpubench-python PRIVATE LINKER:--no-undefined,--exclude-libs,ALL,-Bsymbolic)
set_target_properties(gpubench-python PROPERTIES PREFIX "" INSTALL_RPATH "$ORIGIN"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/gpubench")
install(TARGETS gpubench-python DESTINATION lib/gpubench)

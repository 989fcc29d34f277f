gpubench_protoc(health "${CMAKE_CURRENT_SOURCE_DIR}" grpc/health/v1/health)
add_library(gpubench_health OBJECT ${health})
target_link_libraries(gpubench_health PUBLIC gpubench_proto)
target_precompile_headers(gpubench_health REUSE_FROM gpubench_proto)

gpubench_library(api PCH gpubench_grpc USES gpubench_grpc gpubench_ingest gpubench_web OpenSSL::Crypto
  gRPC::grpc++_reflection)

add_executable(gpubenchd main.cc)
target_link_libraries(gpubenchd PRIVATE gpubench_api gpubench_health CLI11::CLI11)
# Each call has a thread. Under a crowd of posts, jemalloc keeps less of what those have freed than
# glibc's allocator does. A sanitizer brings its own.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_libraries(gpubenchd PRIVATE jemalloc)
endif()
add_dependencies(gpubenchd gpubench-worker gpubench-node)
install(TARGETS gpubenchd)

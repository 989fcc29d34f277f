set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
file(GLOB_RECURSE all_protos CONFIGURE_DEPENDS *.proto)

# Sets `out` to the sources that protoc makes of the given files under `root`: messages, or with
# GRPC the service stubs.
function(gpubench_protoc out root)
  cmake_parse_arguments(PARSE_ARGV 2 arg "GRPC" "" "")
  set(generated "${PROJECT_BINARY_DIR}/generated")
  set(suffix pb)
  set(flags "--cpp_out=${generated}")
  if(arg_GRPC)
    set(suffix grpc.pb)
    set(flags "--grpc_out=${generated}" "--plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}")
  endif()
  foreach(name IN LISTS arg_UNPARSED_ARGUMENTS)
    set(stem "${generated}/${name}.${suffix}")
    add_custom_command(
      OUTPUT "${stem}.cc" "${stem}.h"
      COMMAND protobuf::protoc -I "${root}" ${flags} "${root}/${name}.proto"
      DEPENDS ${all_protos}
      VERBATIM)
    list(APPEND sources "${stem}.cc")
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
gpubench_protoc(messages "${here}"
  gpubench/v1/device gpubench/v1/suite gpubench/v1/result gpubench/v1/run gpubench/v1/diff
  gpubench/v1/history gpubench/v1/post gpubench/v1/admin gpubench/v1/web gpubench/v1/doctor
  gpubench/v1/assembly gpubench/v1/bisect gpubench/v1/tune gpubench/v1/service
  gpubench/worker/build gpubench/worker/command gpubench/worker/program gpubench/worker/python
  gpubench/worker/worker gpubench/worker/node gpubench/storage/values)
gpubench_protoc(stubs "${here}" GRPC gpubench/v1/service)
add_custom_target(gpubench_generated DEPENDS ${messages} ${stubs})

# Each of these two also owns a precompiled header, which the targets above it reuse.
file(GLOB sources CONFIGURE_DEPENDS common/*.cc)
add_library(gpubench_proto STATIC ${sources} ${messages})
add_dependencies(gpubench_proto gpubench_generated)
target_include_directories(gpubench_proto PUBLIC "${PROJECT_SOURCE_DIR}")
target_include_directories(gpubench_proto SYSTEM PUBLIC "${generated}" ${Boost_INCLUDE_DIRS})
target_link_libraries(gpubench_proto
  PUBLIC protobuf::libprotobuf fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto)
set(common <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional>
  <ranges> <span> <string> <thread> <vector> <fmt/ranges.h> <gpubench/v1/service.pb.h>)
target_precompile_headers(gpubench_proto PRIVATE ${common} <gpubench/worker/worker.pb.h>)

add_library(gpubench_grpc STATIC ${stubs})
target_link_libraries(gpubench_grpc PUBLIC gpubench_proto gRPC::grpc++)
target_precompile_headers(gpubench_grpc PRIVATE
  ${common} <grpcpp/grpcpp.h> <gpubench/v1/service.grpc.pb.h>)

set_source_files_properties(${messages} ${stubs} PROPERTIES
  COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)
install(DIRECTORY gpubench/v1 DESTINATION share/gpubench/proto/gpubench COMPONENT client)

find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
# The one for which tests/run.sh installs NumPy, grpcio and PyYAML.
find_program(GPUBENCH_PYTHON python3 HINTS /usr/bin REQUIRED)

# Tests gain nothing from optimisation, and build in half the time without it.
add_compile_options(-O0)
add_compile_definitions(
  GPUBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GPUBENCH_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
  GPUBENCH_PYTHON="${GPUBENCH_PYTHON}")
# Beside bin/, so that InstallPrefix() is the same for a test as for the programs.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin")

add_library(gpubench_testing STATIC main.cc)
target_link_libraries(gpubench_testing PUBLIC gpubench_proto GTest::gmock)
target_precompile_headers(gpubench_testing PRIVATE
  <filesystem> <gmock/gmock.h> <gtest/gtest.h> <fmt/format.h> <google/protobuf/text_format.h>
  <gpubench/v1/service.pb.h> <gpubench/worker/worker.pb.h>)

# Makes the test program NAME_test of this folder's sources. USES names libraries, and NEEDS the
# programs that it starts.
function(gpubench_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;NEEDS")
  gpubench_sources(sources)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE gpubench_testing ${arg_USES})
  target_precompile_headers(${name}_test REUSE_FROM gpubench_testing)
  if(arg_NEEDS)
    add_dependencies(${name}_test ${arg_NEEDS})
  endif()
  gtest_discover_tests(${name}_test
    DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()

add_subdirectory(proto)
add_subdirectory(client)
if(GPUBENCH_DAEMON)
  foreach(folder analysis build common execution importers measure plan pool search suite web worker)
    add_subdirectory(server/${folder})
  endforeach()
  add_subdirectory(storage)
  add_subdirectory(e2e)
  add_subdirectory(fuzz)
  add_subdirectory(python)
  add_subdirectory(bench)
  add_subdirectory(kernels)
  add_subdirectory(kernels/bit_pack)
  add_subdirectory(kernels/block_mask)
endif()

cmake_minimum_required(VERSION 3.22)
project(gpubench VERSION 0.2.0 LANGUAGES CXX)

option(GPUBENCH_DAEMON "Build the daemon and its worker; OFF builds the client alone" ON)
option(GPUBENCH_CUDA "Build the cuda device, if the CUDA Toolkit is found" ON)
option(GPUBENCH_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Abseil's headers must agree with its library on NDEBUG.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_QUICK "-O0 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's time goes to templates that its neighbours need too, so a folder is compiled as one.
# A name that two of its files define is then always an error. tests/sanitize.sh builds file by file.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the files of a folder as one")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# The build folder has the layout of an installation, so that programs find each other and their
# files in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/gpubench")
# For libraries outside the system's folders, such as a conda environment's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME daemon)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Python loads the worker's code as a library. All else must match it, to share precompiled headers.
add_compile_options(-fPIC)
add_compile_definitions(GPUBENCH_VERSION="${PROJECT_VERSION}")

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
# A newer Protobuf must be found by its own config, as gRPC finds it. Debian's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

# Only the archive of the very gRPC that was found will do.
find_library(GRPC_ARCHIVE libgrpc++.a PATHS "${gRPC_DIR}/../.." NO_DEFAULT_PATH)
include(CMakeDependentOption)
cmake_dependent_option(GPUBENCH_STATIC_GRPC "Link gRPC into the client, which then starts sooner" ON
  "GRPC_ARCHIVE;NOT APPLE" OFF)

# Sets `out` to this folder's sources, except its main.cc.
function(gpubench_sources out)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Makes the library gpubench_NAME of this folder's sources. USES names what it may depend on, and
# PCH the target whose precompiled header suits it, where that is not gpubench_proto.
function(gpubench_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PCH" "USES")
  if(NOT arg_PCH)
    set(arg_PCH gpubench_proto)
  endif()
  gpubench_sources(sources)
  add_library(gpubench_${name} STATIC ${sources})
  target_link_libraries(gpubench_${name} PUBLIC gpubench_proto ${arg_USES})
  target_precompile_headers(gpubench_${name} REUSE_FROM ${arg_PCH})
endfunction()

# Makes a folder of the checkout available as share/gpubench/NAME.
function(gpubench_share folder name)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/gpubench")
  file(CREATE_LINK "${folder}" "${PROJECT_BINARY_DIR}/share/gpubench/${name}" SYMBOLIC)
  install(DIRECTORY "${folder}/" DESTINATION "share/gpubench/${name}" USE_SOURCE_PERMISSIONS
    PATTERN __pycache__ EXCLUDE)
endfunction()

add_subdirectory(proto)
add_subdirectory(client)
if(GPUBENCH_DAEMON)
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
  include(server/worker/cuda/find_toolkit.cmake)
  add_subdirectory(storage)
  add_subdirectory(server)
  gpubench_share("${PROJECT_SOURCE_DIR}/kernels" kernels)
  gpubench_share("${PROJECT_SOURCE_DIR}/docs/examples" examples)
  gpubench_share("${PROJECT_SOURCE_DIR}/deploy/apparmor" apparmor)
endif()
add_subdirectory(deploy)
if(GPUBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(GPUBENCH_CUDA)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(NOT GPUBENCH_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "gpubench: building without the CUDA Toolkit 13, so with the cpu device only")
  add_subdirectory(absent)
  return()
endif()

message(STATUS "gpubench: building the cuda device with CUDA ${CUDAToolkit_VERSION}")
gpubench_library(worker_cuda USES gpubench_worker_base)
# Headers only: the toolkit's libraries are loaded at run time.
target_include_directories(gpubench_worker_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
gpubench_share("${CMAKE_CURRENT_SOURCE_DIR}/kernels" cuda)

# The worker's own kernels take seconds to compile, which every new worker would have to wait for.
# A cubin serves its whole generation, so only the first architecture of each gets one.
execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code
  OUTPUT_VARIABLE archs COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "sm_[0-9]+" archs "${archs}")
list(SORT archs COMPARE NATURAL)
set(runtime "${PROJECT_SOURCE_DIR}/server/worker/runtime")
file(GLOB own_sources CONFIGURE_DEPENDS kernels/* "${runtime}/*.h")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/gpubench/cubins")
foreach(arch IN LISTS archs)
  string(REGEX REPLACE ".$" "x" generation "${arch}")
  set(cubin "${PROJECT_BINARY_DIR}/share/gpubench/cubins/${generation}.cubin")
  if(cubin IN_LIST cubins)
    continue()
  endif()
  list(APPEND cubins "${cubin}")
  # Unfused, so that inputs have the same bits as on the cpu device.
  add_custom_command(OUTPUT "${cubin}" DEPENDS ${own_sources} VERBATIM
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -cubin -arch=${arch} -std=c++20 --fmad=false
      -I "${runtime}" -o "${cubin}" "${CMAKE_CURRENT_SOURCE_DIR}/kernels/own.cu")
endforeach()
add_custom_target(gpubench_cubins DEPENDS ${cubins})
add_dependencies(gpubench_worker_cuda gpubench_cubins)
install(FILES ${cubins} DESTINATION share/gpubench/cubins)

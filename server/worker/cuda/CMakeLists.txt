if(NOT GPUBENCH_HAS_CUDA)
  add_subdirectory(absent)
  return()
endif()

gpubench_library(worker_cuda USES gpubench_worker_base)
# Headers only: the toolkit's libraries are loaded at run time.
target_include_directories(gpubench_worker_cuda SYSTEM PUBLIC "${GPUBENCH_CUDA_INCLUDE}")
gpubench_share("${CMAKE_CURRENT_SOURCE_DIR}/kernels" cuda)

# The worker's own kernels, as own_kernels.h describes them. They are unfused, so that inputs have the
# same bits as on the cpu device.
set(runtime "${PROJECT_SOURCE_DIR}/server/worker/runtime")
set(folder "${PROJECT_BINARY_DIR}/share/gpubench/cubins")
file(GLOB own_sources CONFIGURE_DEPENDS kernels/* "${runtime}/*.h")
file(MAKE_DIRECTORY "${folder}")
set(ptx "${CMAKE_CURRENT_BINARY_DIR}/own.ptx")
set(images "${folder}/own.ptx")
add_custom_command(OUTPUT "${ptx}" ${images} DEPENDS ${own_sources} VERBATIM
  COMMAND "${GPUBENCH_NVCC}" -ptx -arch=compute_75 -std=c++20 --fmad=false -ccbin "${CMAKE_CXX_COMPILER}"
    -allow-unsupported-compiler -I "${runtime}" -o "${ptx}" "${CMAKE_CURRENT_SOURCE_DIR}/kernels/own.cu"
  # nvcc stamps its own version on PTX, although these kernels use nothing that CUDA 12.4 or sm_60
  # lacks. A test holds them to that, with the assembler of 12.4.
  COMMAND sed -e "s/^.version .*/.version 8.4/" -e "s/^.target .*/.target sm_60/" "${ptx}" > ${images})

# A cubin serves its whole generation, so only the first architecture of each gets one.
execute_process(COMMAND "${GPUBENCH_NVCC}" --list-gpu-code
  OUTPUT_VARIABLE archs COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "sm_[0-9]+" archs "${archs}")
list(FILTER archs EXCLUDE REGEX "^sm_([56].|7[02])$")
list(SORT archs COMPARE NATURAL)
foreach(arch IN LISTS archs)
  string(REGEX REPLACE ".$" "x" generation "${arch}")
  set(cubin "${folder}/${generation}.cubin")
  if(NOT cubin IN_LIST images)
    list(APPEND images "${cubin}")
    add_custom_command(OUTPUT "${cubin}" DEPENDS "${ptx}" VERBATIM
      COMMAND "${GPUBENCH_NVCC}" -cubin -arch=${arch} --fmad=false -ccbin "${CMAKE_CXX_COMPILER}"
        -o "${cubin}" "${ptx}")
  endif()
endforeach()
add_custom_target(gpubench_cubins DEPENDS ${images})
add_dependencies(gpubench_worker_cuda gpubench_cubins)
install(FILES ${images} DESTINATION share/gpubench/cubins)

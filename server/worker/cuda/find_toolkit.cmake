# Finds what the cuda device is built with: the driver's and NVRTC's headers, and nvcc for the worker's
# own kernels. CMake's own module would not do, since it needs libraries that pip's toolkit lacks.
#
# Sets GPUBENCH_HAS_CUDA and, if that is true, GPUBENCH_NVCC and GPUBENCH_CUDA_INCLUDE.
set(GPUBENCH_HAS_CUDA FALSE)
if(GPUBENCH_CUDA)
  find_program(GPUBENCH_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda PATH_SUFFIXES bin cu13/bin NO_CMAKE_PATH)
endif()
if(GPUBENCH_CUDA AND GPUBENCH_NVCC)
  execute_process(COMMAND "${GPUBENCH_NVCC}" --version OUTPUT_VARIABLE nvcc_version)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_version "${nvcc_version}")
  file(REAL_PATH "${GPUBENCH_NVCC}" nvcc)
  find_path(GPUBENCH_CUDA_INCLUDE nvrtc.h HINTS "${nvcc}/../.." NO_DEFAULT_PATH NO_CACHE
    PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include" targets/sbsa-linux/include)
  if(nvcc_version VERSION_GREATER_EQUAL 12.4 AND GPUBENCH_CUDA_INCLUDE)
    set(GPUBENCH_HAS_CUDA TRUE)
  endif()
endif()

if(GPUBENCH_HAS_CUDA)
  message(STATUS "gpubench: building the cuda device with CUDA ${nvcc_version}")
else()
  message(STATUS "gpubench: building without CUDA 12.4 or later, so with the cpu device only")
  # The next configuration looks again.
  unset(GPUBENCH_NVCC CACHE)
endif()

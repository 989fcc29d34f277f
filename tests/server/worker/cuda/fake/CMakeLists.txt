# The driver fills and compares whole buffers.
add_compile_options(-O1 -ffp-contract=off)
include_directories("${PROJECT_SOURCE_DIR}")
# old_symbols.cc declares names that cuda.h has too.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake-cuda")

add_library(gpubench_fake_nvml SHARED nvml.cc)
set_target_properties(gpubench_fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)

gpubench_sources(sources)
list(FILTER sources EXCLUDE REGEX "/(nvml|cupti)\\.cc$")
add_library(gpubench_fake_cuda SHARED
  ${sources} "${PROJECT_SOURCE_DIR}/server/worker/cuda/cubin.cc")
target_include_directories(gpubench_fake_cuda SYSTEM PRIVATE "${GPUBENCH_CUDA_INCLUDE}")
target_link_libraries(gpubench_fake_cuda PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(gpubench_fake_cuda PRIVATE LINKER:--no-undefined,-Bsymbolic)
set_target_properties(gpubench_fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_dependencies(gpubench_fake_cuda gpubench_fake_nvml)

# In a folder of its own, so that it does not take the place of the CUPTI that PyTorch is linked with.
if(EXISTS "${GPUBENCH_CUDA_INCLUDE}/cupti_activity.h")
  add_library(gpubench_fake_cupti SHARED cupti.cc)
  target_include_directories(gpubench_fake_cupti SYSTEM PRIVATE "${GPUBENCH_CUDA_INCLUDE}")
  target_link_libraries(gpubench_fake_cupti PRIVATE gpubench_fake_cuda)
  set_target_properties(gpubench_fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake-cuda/cupti")
endif()

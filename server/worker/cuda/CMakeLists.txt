message(STATUS "gpubench: building without the cuda device, so kernels run on the cpu device only")
add_subdirectory(absent)

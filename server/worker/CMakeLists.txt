# The functions of runtime/elements.h must give the same bits on every processor.
add_compile_options(-ffp-contract=off)
gpubench_share("${CMAKE_CURRENT_SOURCE_DIR}/runtime" runtime)

add_subdirectory(base)
add_subdirectory(cuda)

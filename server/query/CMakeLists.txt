find_package(PkgConfig REQUIRED)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2)
gpubench_library(query USES gpubench_analysis gpubench_plan gpubench_records re2)
target_link_libraries(gpubench_query PRIVATE PkgConfig::libgit2)

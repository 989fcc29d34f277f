find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
gpubench_library(web USES gpubench_runs)
target_link_libraries(gpubench_web PRIVATE PkgConfig::httplib OpenSSL::SSL)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2)
# Debian describes httplib to pkg-config, and conda-forge to CMake.
pkg_check_modules(cpp_httplib QUIET IMPORTED_TARGET cpp-httplib)
if(cpp_httplib_FOUND)
  set(httplib PkgConfig::cpp_httplib)
else()
  find_package(httplib CONFIG REQUIRED)
  set(httplib httplib::httplib)
endif()
gpubench_share("${CMAKE_CURRENT_SOURCE_DIR}/files" web)

# Numbers and phrases read the same on a page as in a terminal.
gpubench_library(web USES gpubench_runs gpubench_client_format)
file(GLOB pages CONFIGURE_DEPENDS pages/*.cc)
target_sources(gpubench_web PRIVATE ${pages})
target_link_libraries(gpubench_web PRIVATE ${httplib} PkgConfig::libgit2 OpenSSL::SSL absl::strings)

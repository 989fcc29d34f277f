# CPack runs this on what it is about to pack. The archive gets the libraries that its programs need,
# so that it runs from wherever it is unpacked, and the GPU tests.
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()

set(stage "${CPACK_TEMPORARY_INSTALL_DIRECTORY}")
set(own "${stage}/lib/gpubench")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/../tests/gpu" DESTINATION "${stage}/tests")
file(GLOB programs "${stage}/bin/*")
# The tests of the sandbox use this on a host that has none.
find_program(bwrap bwrap HINTS "${CPACK_GPUBENCH_TOOLCHAIN}/bin" REQUIRED)
file(COPY "${bwrap}" DESTINATION "${stage}/tests/gpu/bin")
execute_process(COMMAND patchelf --set-rpath "$ORIGIN/../../../lib/gpubench" "${stage}/tests/gpu/bin/bwrap"
  COMMAND_ERROR_IS_FATAL ANY)
list(APPEND programs "${bwrap}")
file(GLOB modules "${own}/*")
# The host's own C and C++ runtimes stay, since its driver and users' code are built against them.
# conda-forge's libraries bring the newer C++ runtime that they need.
# NVIDIA's libraries are loaded at run time, and so are not found here.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${modules} RESOLVED_DEPENDENCIES_VAR needed
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|rt|resolv|gcc_s)\\.so"
  POST_EXCLUDE_REGEXES "^(/usr)?/lib.*/libstdc\\+\\+")
file(MAKE_DIRECTORY "${own}")
foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${own}/${name}")
  # A program's RUNPATH serves only its direct dependencies.
  execute_process(COMMAND patchelf --set-rpath "$ORIGIN" "${own}/${name}" COMMAND_ERROR_IS_FATAL ANY)
endforeach()

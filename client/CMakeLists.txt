add_subdirectory(format)
add_subdirectory(checkout)
add_subdirectory(bisect)
add_subdirectory(rpc)
add_subdirectory(commands)

add_executable(gpubench main.cc)
target_link_libraries(gpubench PRIVATE gpubench_client_commands)

# Loading gRPC's fifty shared libraries would take most of a short command's time. Their archives
# come after the project's own, so that the linker has no more need of the shared ones.
if(GPUBENCH_STATIC_GRPC)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(grpc REQUIRED grpc++ protobuf)
  set(archives ${grpc_STATIC_LIBRARIES})
  list(REMOVE_DUPLICATES archives)
  list(FILTER archives EXCLUDE REGEX "^(ssl|crypto|z|dl|rt|pthread|m|atomic|systemd|cap)$")
  list(TRANSFORM archives REPLACE ".+" "-l:lib\\0.a")
  target_link_options(gpubench PRIVATE LINKER:--as-needed,--gc-sections)
  target_link_libraries(gpubench PRIVATE
    gpubench_client_bisect gpubench_client_rpc gpubench_client_checkout gpubench_client_format gpubench_grpc gpubench_proto
    -Wl,--start-group ${archives} -Wl,--end-group OpenSSL::SSL z)
endif()

set(completions "${PROJECT_BINARY_DIR}/completions")
file(MAKE_DIRECTORY "${completions}")
add_custom_command(TARGET gpubench POST_BUILD WORKING_DIRECTORY "${completions}" VERBATIM
  COMMAND gpubench completion bash > gpubench
  COMMAND gpubench completion fish > gpubench.fish)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/python")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/python/gpubench" "${PROJECT_BINARY_DIR}/lib/python/gpubench" SYMBOLIC)
install(DIRECTORY python/gpubench DESTINATION lib/python COMPONENT client PATTERN __pycache__ EXCLUDE)

install(TARGETS gpubench COMPONENT client)
install(FILES "${completions}/gpubench" DESTINATION share/bash-completion/completions COMPONENT client)
install(FILES "${completions}/gpubench.fish" DESTINATION share/fish/vendor_completions.d COMPONENT client)
install(FILES "${PROJECT_SOURCE_DIR}/docs/gpubench.schema.json" DESTINATION share/gpubench COMPONENT client)

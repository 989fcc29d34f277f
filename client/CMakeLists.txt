add_subdirectory(format)
add_subdirectory(checkout)
add_subdirectory(rpc)
add_subdirectory(commands)

add_executable(gpubench main.cc)
target_link_libraries(gpubench PRIVATE gpubench_client_commands)
install(TARGETS gpubench DESTINATION bin)

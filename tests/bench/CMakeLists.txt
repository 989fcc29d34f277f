add_executable(simulate simulate.cc)
target_link_libraries(simulate PRIVATE gpubench_analysis)
target_compile_options(simulate PRIVATE -O2)

add_executable(replay replay.cc)
target_link_libraries(replay PRIVATE gpubench_search)
target_compile_options(replay PRIVATE -O2)

find_package(benchmark REQUIRED)
add_library(calibration_peer OBJECT peer.cc)
target_link_libraries(calibration_peer PRIVATE benchmark::benchmark)

if(TARGET gpubench_fake_cuda)
  add_subdirectory(stress)
endif()

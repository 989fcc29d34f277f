find_package(Eigen3 CONFIG REQUIRED)
gpubench_library(search USES gpubench_analysis)
target_link_libraries(gpubench_search PRIVATE Eigen3::Eigen)

# By their plain names: RE2's imported target adds -pthread, which the precompiled header lacks, and
# yaml-cpp's has changed its name.
find_package(yaml-cpp REQUIRED)
gpubench_library(suite USES gpubench_search gpubench_plan tomlplusplus::tomlplusplus re2 -lyaml-cpp)

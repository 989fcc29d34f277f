# By its plain name: the imported target adds -pthread, which the precompiled header lacks.
gpubench_library(suite USES tomlplusplus::tomlplusplus re2)

# By its plain name: the imported target adds -pthread, which the precompiled header lacks.
gpubench_library(suite USES gpubench_plan tomlplusplus::tomlplusplus re2)

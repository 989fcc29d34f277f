# By its plain name: the imported target adds -pthread, which the precompiled header lacks.
gpubench_library(telemetry USES prometheus-cpp-core)

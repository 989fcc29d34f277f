# By its plain name: the imported target adds -pthread, which the precompiled header lacks.
gpubench_library(runs USES
  gpubench_analysis gpubench_build gpubench_importers gpubench_measure gpubench_storage
  gpubench_suite spdlog::spdlog prometheus-cpp-core)
foreach(job access admin config execution ingest query records telemetry)
  file(GLOB sources CONFIGURE_DEPENDS ../${job}/*.cc)
  target_sources(gpubench_runs PRIVATE ${sources})
endforeach()

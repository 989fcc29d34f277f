find_package(spdlog REQUIRED)

foreach(folder access admin analysis api build common config execution importers ingest measure plan
    pool query records search suite telemetry web worker)
  add_subdirectory(${folder})
endforeach()

gpubench_library(importers USES gpubench_analysis csv re2)
# For the reason that .clang-tidy gives.
set_source_files_properties(json.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing>)

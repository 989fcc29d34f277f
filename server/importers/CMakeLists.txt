gpubench_library(importers USES gpubench_analysis re2)
# RapidJSON 1.1.0 needs the first for the reason in .clang-tidy, and adds offsets to null pointers.
set_source_files_properties(json.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing;-fno-sanitize=pointer-overflow>")

gpubench_library(measure USES gpubench_analysis gpubench_importers gpubench_plan gpubench_pool)
file(GLOB kinds CONFIGURE_DEPENDS kinds/*.cc)
target_sources(gpubench_measure PRIVATE ${kinds})

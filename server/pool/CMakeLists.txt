gpubench_library(pool USES gpubench_common spdlog::spdlog re2)
file(GLOB slurm CONFIGURE_DEPENDS slurm/*.cc)
target_sources(gpubench_pool PRIVATE ${slurm})

add_subdirectory(node)

gpubench_library(worker_cpu USES gpubench_worker_base)
# Its compile definitions are for Windows, and would not match the precompiled header.
target_link_libraries(gpubench_worker_cpu INTERFACE $<LINK_ONLY:Boost::context>)

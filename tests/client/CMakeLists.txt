gpubench_test(client USES gpubench_client_bisect gpubench_client_rpc NEEDS gpubench)
# gRPC brings -pthread, and with it a macro that would rule out the tests' precompiled header.
target_compile_options(client_test PRIVATE -U_REENTRANT)

gpubench_test(build USES gpubench_build)

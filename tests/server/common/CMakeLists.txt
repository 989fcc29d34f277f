gpubench_test(common USES gpubench_common)

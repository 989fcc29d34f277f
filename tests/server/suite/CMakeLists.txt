gpubench_test(suite USES gpubench_suite)

gpubench_test(analysis USES gpubench_analysis)

gpubench_test(measure USES gpubench_measure)

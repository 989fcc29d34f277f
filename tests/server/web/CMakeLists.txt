gpubench_test(web USES gpubench_web)

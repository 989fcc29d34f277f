gpubench_test(pool USES gpubench_pool NEEDS gpubench-worker)

gpubench_test(block_mask NEEDS gpubench gpubenchd gpubench-worker)

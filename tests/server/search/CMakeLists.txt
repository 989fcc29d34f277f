gpubench_test(search USES gpubench_search)

gpubench_test(storage USES gpubench_storage SQLiteCpp)

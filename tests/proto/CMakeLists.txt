gpubench_test(proto)

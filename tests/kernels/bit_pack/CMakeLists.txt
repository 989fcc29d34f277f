gpubench_test(bit_pack)

gpubench_test(plan USES gpubench_plan)

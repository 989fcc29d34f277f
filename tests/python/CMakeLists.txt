foreach(name api asm bad_day bisect changed_only cheats compat completion cuda_arguments cuda_builds cuda_files
    dashboard docs doctor gate_property gpu_status history hosts live operator package recipes revisions schema slurm sweep tune)
  add_test(NAME python.${name} COMMAND "${GPUBENCH_PYTHON}" -B -m unittest ${name}_test
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(python.${name} PROPERTIES
    LABELS python TIMEOUT 300 ENVIRONMENT "GPUBENCH_BIN_DIR=${PROJECT_BINARY_DIR}/bin")
endforeach()
# Each cheat that is caught makes its group start again.
set_tests_properties(python.cheats PROPERTIES TIMEOUT 900)
# It compiles for minutes, and so starts early.
set_tests_properties(python.cuda_files PROPERTIES TIMEOUT 900 COST 100)

// A short launch with `overlap = true` starts while the one before it still runs, which hides the
// two microseconds between them. Before sm_90 it does not, and these do nothing.
#pragma once

// The next launch may start once every block of this one has called it.
__device__ inline void let_next_launch_start() {
#if __CUDA_ARCH__ >= 900 && !defined(GPUBENCH_CPU)
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Returns when the launch before has ended, and all that it wrote can be read.
__device__ inline void await_launch_before() {
#if __CUDA_ARCH__ >= 900 && !defined(GPUBENCH_CPU)
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

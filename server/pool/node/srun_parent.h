// Ties a Slurm job to the daemon's life. srun passes the end of its stdin on only to a task that
// has started, so a pending job would outlive a daemon that was killed.
#pragma once

#include <string>
#include <vector>

namespace gpubench::pool {

// Runs the command on this process's stdin, stdout and stderr, and ends it soon after stdin has
// closed. Returns the exit code for this process.
int RunAsParent(const std::vector<std::string>& argv);

}  // namespace gpubench::pool

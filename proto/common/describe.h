// Short phrases about a run, which several reports share.
#pragma once

#include <string>

#include "gpubench/v1/admin.pb.h"
#include "gpubench/v1/diff.pb.h"
#include "gpubench/v1/run.pb.h"
#include "proto/common/text.h"

namespace gpubench {

// "2027-01-31 14:05", in this machine's time zone.
std::string LocalTime(const google::protobuf::Timestamp& timestamp);

// "3fa9c1d2 on main, edited". Empty outside git.
std::string DescribeGit(const v1::GitContext& git);

// As `git log` takes it, where the two commits differ.
std::string CommitRange(const v1::GitContext& before, const v1::GitContext& after);

// "node7 GPU-3fa9c1d2". Empty on the daemon's own host.
std::string DescribePlace(const v1::Device& device);

// "wall clock" or "kernel timer". Empty for the device's own timer.
std::string DescribeTimer(v1::Timer timer);

// "cold" or "warm, kernel timer", or else "check only" or "build only".
std::string DescribeMethod(const v1::Run& run);

// "compiler=gcc13, os=debian".
std::string DescribeLabels(const v1::Run& run);

// "attention · NVIDIA H100 · cold · 3fa9c1d2 on main".
std::string DescribeRun(const v1::Run& run);

// "5 cases: 3 ok, 2 failed.", and how a run stands that has not finished.
std::string DescribeOutcome(const v1::Run& run);

// "The gate passed.", or "The gate failed: 1 case regressed."
std::string DescribeGate(const v1::Gate& gate);

// "place 2 in the queue" while it waits there, and what the daemon says it is doing.
std::string DescribeActivity(const v1::Progress& progress);

// "ci, with the role post in the project ops, until 2027-01-31 14:05".
std::string DescribeToken(const v1::Token& token);

}  // namespace gpubench

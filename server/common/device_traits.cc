#include "server/common/device_traits.h"

namespace gpubench {
namespace {

constexpr DeviceTraits kCpu = {
    .runs_on_host = true,
    .uses_cuda_toolkit = false,
    .has_clock_ramp = false,
    .restarts_each_round = true,
    .rounds_in_budget = 30,
    .least_change = std::nullopt,
    .default_size = v1::SIZE_SMALL,
    .notice = "These are CPU times, from the cpu device. They predict nothing about a GPU."};

constexpr DeviceTraits kCuda = {
    .runs_on_host = false,
    .uses_cuda_toolkit = true,
    .has_clock_ramp = true,
    .restarts_each_round = false,
    // A GPU's samples agree so closely that short rounds will do. The most rounds that a case may
    // have then take two thirds of the budget, and loading them takes the rest.
    .rounds_in_budget = 150,
    .least_change = Seconds(100e-9),
    .default_size = v1::SIZE_FULL,
    .notice = ""};

}  // namespace

const DeviceTraits& TraitsOf(std::string_view arch) { return arch == "cpu" ? kCpu : kCuda; }

}  // namespace gpubench

#include "server/worker/cuda/describe.h"

#include <fmt/ranges.h>

#include <fstream>

#include "proto/common/digest.h"
#include "proto/common/file.h"
#include "proto/common/findings.h"
#include "server/worker/cuda/compilers.h"
#include "server/worker/cuda/gpu.h"
#include "server/worker/cuda/monitor.h"

namespace gpubench::worker::cuda {
namespace {

std::string Toolchain(const Toolkit& toolkit) {
  const std::filesystem::path nvrtc = std::filesystem::canonical(toolkit.nvrtc);
  return fmt::format("gpubench {}, {} ({}) in {} with {} folders of headers and nvcc \"{}\", {}\n",
                     GPUBENCH_VERSION, nvrtc.filename().string(), std::filesystem::file_size(nvrtc),
                     toolkit.root.string(), toolkit.include_folders.size(), toolkit.nvcc.string(),
                     Digest(ReadFile(SharedFile("standard.h"))));
}

void ListGpus(wire::DescribeReply& reply) {
  int count = 0;
  Check(Cuda().cuDeviceGetCount(&count), "count the GPUs");
  if (count == 0)
    throw Error(Code::kUnavailable, "The NVIDIA driver sees no GPU. Check with nvidia-smi.");
  reply.set_driver_cuda(DriverCuda());
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    v1::Device& gpu = *reply.add_devices() = DescribeGpu(ordinal);
    gpu.set_id(fmt::format("cuda:{}", ordinal));
    if (const auto file = Monitor(gpu.uuid()).DeviceFile())
      (*reply.mutable_device_files())[gpu.id()] = *file;
  }
}

bool CountersNeedRoot() {
  std::ifstream parameters("/proc/driver/nvidia/params");
  for (std::string line; std::getline(parameters, line);) {
    if (line == "RmProfilingAdminOnly: 1") return true;
  }
  return false;
}

void DiagnoseGpus(wire::DescribeReply& reply) {
  std::vector<std::string> gpus;
  for (const v1::Device& gpu : reply.devices())
    gpus.push_back(fmt::format("{} is {} ({})", gpu.id(), gpu.model(), gpu.arch()));
  *reply.add_findings() =
      Fine("driver", fmt::format("{}, for CUDA up to {}. {}.", reply.devices(0).driver(),
                                 VersionText(DriverCuda()), fmt::join(gpus, ", ")));
  const wire::CensusReply census = Monitor(reply.devices(0).uuid()).TakeCensus();
  if (census.is_partial()) {
    *reply.add_findings() = Note("driver",
                                 "It hides the processes outside this container, so results cannot "
                                 "say that the GPU was idle.",
                                 "docker run --pid=host ...");
  } else if (!census.has_processes()) {
    *reply.add_findings() =
        Note("driver",
             "NVML does not list processes here, so results cannot say that the GPU was idle.");
  }
  if (CountersNeedRoot()) {
    *reply.add_findings() =
        Note("driver", "Only root may read the GPU's counters, which `gpubench profile` needs.",
             "echo 'options nvidia NVreg_RestrictProfilingToAdminUsers=0' | sudo tee "
             "/etc/modprobe.d/gpubench.conf  # and then reboot");
  }
}

void DescribeDriver(bool diagnose, wire::DescribeReply& reply) {
  try {
    ListGpus(reply);
    if (diagnose) DiagnoseGpus(reply);
  } catch (const std::runtime_error& error) {
    reply.add_notices(error.what());
    if (!diagnose) return;
    const auto* own = dynamic_cast<const Error*>(&error);
    if (own != nullptr && own->code() == Code::kNotFound) {
      *reply.add_findings() =
          Note("driver", std::string(error.what()) + " Runs use the cpu device.");
    } else {
      *reply.add_findings() = Problem("driver", error.what(), "nvidia-smi");
    }
  }
}

void DiagnoseToolkit(const Toolkit& toolkit, wire::DescribeReply& reply) {
  // Throws if NVRTC does not load.
  KnowsArch(toolkit, "");
  *reply.add_findings() =
      Fine("toolkit", fmt::format("CUDA {} in {}, with NVRTC{}.", VersionText(toolkit.version),
                                  toolkit.root.string(), toolkit.nvcc.empty() ? "" : " and nvcc"));
  if (!toolkit.nvcc.empty()) return;
  *reply.add_findings() =
      Note("toolkit", "It has no nvcc, which launchers and files with host code need.",
           NvccInstallCommand(toolkit));
}

void DescribeToolkit(const wire::ToolkitSearch& search, bool diagnose, wire::DescribeReply& reply) {
  try {
    const Toolkit toolkit = FindToolkit(search);
    if (diagnose) DiagnoseToolkit(toolkit, reply);
    reply.mutable_toolchain()->append(Toolchain(toolkit));
    reply.set_toolkit(toolkit.root);
  } catch (const std::runtime_error& error) {
    reply.set_no_cuda_compiler(error.what());
    // Without a GPU, only `run --arch` needs one.
    const auto report = search.driver_cuda() == 0 ? Note : Problem;
    if (diagnose)
      *reply.add_findings() = report("toolkit", error.what(), ToolkitInstallCommand(search));
  }
}

}  // namespace

void Describe(const wire::DescribeRequest& request, wire::DescribeReply& reply) {
  wire::ToolkitSearch search = request.search();
  if (request.compilers_only()) return DescribeToolkit(search, request.diagnose(), reply);
  DescribeDriver(request.diagnose(), reply);
  search.set_driver_cuda(reply.driver_cuda());
  // A laptop's daemon should not wait for Python to start.
  if (reply.devices().empty()) search.clear_pythons();
  if (!reply.devices().empty()) search.set_arch(reply.devices(0).arch());
  DescribeToolkit(search, /*diagnose=*/false, reply);
  if (!reply.devices().empty() && !reply.no_cuda_compiler().empty())
    reply.add_notices(reply.no_cuda_compiler());
}

}  // namespace gpubench::worker::cuda

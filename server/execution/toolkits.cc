#include "server/execution/toolkits.h"

namespace gpubench::runs {

std::vector<std::string> PythonsOf(const std::map<std::string, std::string>& environments) {
  std::vector<std::string> pythons;
  pythons.reserve(environments.size() + 1);
  for (const auto& [name, interpreter] : environments) pythons.push_back(interpreter);
  pythons.emplace_back("python3");
  return pythons;
}

wire::ToolkitSearch SearchForGpus(const Context& context, const v1::CallersToolkit* callers) {
  wire::ToolkitSearch search;
  const wire::DescribeReply& host = context.pool.description();
  search.set_driver_cuda(host.driver_cuda());
  if (host.driver_cuda() != 0) search.set_arch(host.devices(0).arch());
  if (context.is_private && callers != nullptr) *search.mutable_callers() = *callers;
  for (const std::string& python : PythonsOf(context.environments)) search.add_pythons(python);
  return search;
}

wire::ToolkitSearch SearchFor(const Context& context, const v1::RunSpec& spec,
                              const v1::Device& device) {
  // Asking Python takes time, and the cpu device needs no toolkit.
  if (pool::IsCpu(device)) return {};
  wire::ToolkitSearch search =
      SearchForGpus(context, spec.has_toolkit() ? &spec.toolkit() : nullptr);
  search.set_arch(device.arch());
  // What is built for --arch is never given to the driver.
  if (!spec.config().arch().empty()) search.clear_driver_cuda();
  return search;
}

}  // namespace gpubench::runs

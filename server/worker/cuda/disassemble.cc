// Running nvdisasm.
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/process.h"
#include "proto/common/text.h"
#include "server/common/failure.h"
#include "server/worker/cuda/cubin.h"
#include "server/worker/cuda/toolkit.h"
#include "server/worker/device.h"

namespace gpubench::worker {
namespace {

// One that is older than the compiler cannot read its code, so each is tried.
std::string ListingOf(const std::string& cubin, const std::vector<std::filesystem::path>& tools) {
  const TempDir folder;
  WriteFile(folder.path() / "code.cubin", cubin);
  std::string fault = "The daemon's host has no nvdisasm.";
  for (const std::filesystem::path& tool : tools) {
    Captured said =
        Capture({.argv = {tool, "--print-code", "--print-line-info-inline", "code.cubin"},
                 .directory = folder.path()});
    if (said.exit.ok()) return std::move(said.out);
    fault = fmt::format("{} cannot read the code: {}", tool.string(), Abridge(said.err, 500));
  }
  throw Failure(wire::Failure::KIND_UNSUPPORTED,
                fault +
                    " Install NVIDIA's disassembler there, with `python3 -m pip install "
                    "--upgrade nvidia-cuda-nvdisasm`, or conda-forge's cuda-nvdisasm.");
}

}  // namespace

wire::DisassembleReply Disassemble(const wire::DisassembleRequest& request) {
  const std::vector<std::filesystem::path> tools = cuda::FindDisassemblers(request.search());
  wire::DisassembleReply reply;
  for (const wire::DeviceCode& code : request.code()) {
    if (!cuda::ReadCubin(code.cubin()))
      throw Failure(wire::Failure::KIND_UNSUPPORTED, "The code is not a whole cubin.");
    wire::DisassembleReply::Listing& listing = *reply.add_listings();
    listing.set_text(ListingOf(code.cubin(), tools));
    for (const std::string& symbol : code.kernels()) {
      std::map<char, std::uint32_t> needs = cuda::NeedsOf(code.cubin(), symbol);
      wire::DisassembleReply::Kernel& kernel = *listing.add_kernels();
      kernel.set_symbol(symbol);
      kernel.set_name(ValidUtf8(cuda::Demangle(symbol).name));
      kernel.set_registers(needs[cuda::Attribute::kRegisters]);
      kernel.set_stack_bytes(needs[cuda::Attribute::kFrameSize]);
    }
  }
  return reply;
}

}  // namespace gpubench::worker

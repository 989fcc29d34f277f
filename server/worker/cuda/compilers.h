// The ways from a suite's source to code for a GPU.
#pragma once

#include <optional>
#include <string>

#include "server/worker/base/workspace.h"
#include "server/worker/cuda/nvrtc.h"
#include "server/worker/cuda/options.h"

namespace gpubench::worker::cuda {

// One build. For a cubin, `names` are those of the spec's entries and then of its symbols.
class Compilers {
 public:
  Compilers(const wire::BuildSpec& spec, const BlobReader& blobs);

  // Empty if NVRTC cannot take the options.
  std::optional<Compiled> CubinByNvrtc() const;
  Compiled CubinByNvcc() const;
  // Assembles a .ptx source, and leaves `names` empty.
  Compiled CubinFromPtx() const;
  // A library with the thunk, without `compiler`.
  wire::BuildResult LibraryByNvcc() const;

  const Workspace& workspace() const { return workspace_; }

 private:
  std::string Unit() const;
  std::vector<std::string> IncludeFlags() const;
  std::vector<std::string> Addresses() const;
  Workspace::Step Nvcc(std::string_view code, const std::vector<std::string>& arguments) const;
  Compiled Assemble(const std::string& ptx, const std::string& shown_as) const;

  const wire::BuildSpec& spec_;
  Workspace workspace_;
  Options options_;
};

}  // namespace gpubench::worker::cuda

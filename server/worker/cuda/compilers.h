// The ways from a suite's source to code for a GPU.
#pragma once

#include <optional>
#include <string>

#include "server/worker/base/workspace.h"
#include "server/worker/cuda/nvrtc.h"
#include "server/worker/cuda/options.h"

namespace gpubench::worker::cuda {

// The flags under which a linker finds the toolkit's libraries by their plain names, as in
// -lcudart. pip installs them only under names such as libcudart.so.13, so `scratch` gets links.
std::vector<std::string> LibraryFlags(const Toolkit& toolkit, const wire::BuildSpec& spec,
                                      const std::filesystem::path& scratch);

// Why nvcc cannot be used, with what to install; empty if it can.
std::string WhyNoNvcc(const Toolkit& toolkit);

// The command that installs a whole toolkit of the same major version, with nvcc.
std::string NvccInstallCommand(const Toolkit& toolkit);

// What nvcc has made of launchers.
struct BuiltLibrary {
  // Empty if it failed.
  std::filesystem::path path;
  std::string log;
  // The contents of its object files and its cubins, and all their PTX. The cubin that the device
  // linker has made comes last.
  std::vector<std::string> objects = {};
  std::vector<std::string> cubins = {};
  std::string ptx = {};
};

// One compilation. The methods that need nvcc throw an Error with kNotFound if it cannot be used.
// For a cubin, `names` are those of AllEntriesOf() the spec and then of its symbols.
class Compilers {
 public:
  Compilers(const Toolkit& toolkit, const wire::BuildSpec& spec, const BlobReader& blobs);

  // Empty if NVRTC cannot take the options.
  std::optional<Compiled> CubinByNvrtc() const;
  Compiled CubinByNvcc() const;
  // Assembles a .ptx source, and leaves `names` empty.
  Compiled CubinFromPtx() const;
  // With the thunk.
  BuiltLibrary LibraryByNvcc() const;

  const Workspace& workspace() const { return workspace_; }

 private:
  std::string Unit(const std::string& source) const;
  std::string UnitOfKernels(const std::string& macros) const;
  // Writes a file that compiles that source, and gives its name.
  std::string WriteUnit(std::size_t index, const std::string& text) const;
  Compiled CubinByNvcc(bool links) const;
  std::vector<std::string> IncludeFlags() const;
  std::vector<std::string> Addresses() const;
  Workspace::Step Nvcc(std::string_view code, const std::vector<std::string>& arguments) const;
  // With `others`, which are files of PTX, it links them all.
  Compiled Assemble(const std::string& ptx, const std::string& shown_as,
                    const std::vector<std::string>& others = {}) const;

  const Toolkit& toolkit_;
  const wire::BuildSpec& spec_;
  const BlobReader& blobs_;
  Workspace workspace_;
  Options options_;
};

}  // namespace gpubench::worker::cuda

#include "server/worker/cuda/options.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <sstream>
#include <string_view>

#include "server/common/arch.h"

namespace gpubench::worker::cuda {
namespace {

enum class Use : std::uint8_t {
  kBoth,
  // It concerns the host's code, or allows what NVRTC either allows or fails on.
  kNvccAlone,
  // NVRTC does not have it, so nvcc must build.
  kNeedsNvcc,
  kTarget,
  kNeither,
};

struct Known {
  std::string_view name;
  // NVRTC's spelling too.
  std::string_view long_name;
  bool has_value;
  Use use;
};

constexpr auto kKnown = std::to_array<Known>({
    {"-D", "--define-macro", true, Use::kBoth},
    {"-U", "--undefine-macro", true, Use::kBoth},
    {"-I", "--include-path", true, Use::kBoth},
    {"-include", "--pre-include", true, Use::kBoth},
    {"-std", "--std", true, Use::kBoth},
    {"-Xptxas", "--ptxas-options", true, Use::kBoth},
    {"-maxrregcount", "--maxrregcount", true, Use::kBoth},
    {"-ftz", "--ftz", true, Use::kBoth},
    {"-fmad", "--fmad", true, Use::kBoth},
    {"-prec-div", "--prec-div", true, Use::kBoth},
    {"-prec-sqrt", "--prec-sqrt", true, Use::kBoth},
    {"-diag-suppress", "--diag-suppress", true, Use::kBoth},
    {"-use_fast_math", "--use_fast_math", false, Use::kBoth},
    {"-lineinfo", "--generate-line-info", false, Use::kBoth},
    {"-G", "--device-debug", false, Use::kBoth},
    {"-w", "--disable-warnings", false, Use::kBoth},
    {"-restrict", "--restrict", false, Use::kBoth},
    {"-extra-device-vectorization", "--extra-device-vectorization", false, Use::kBoth},
    {"-O", "--optimize", true, Use::kNvccAlone},
    {"-L", "--library-path", true, Use::kNvccAlone},
    {"-l", "--library", true, Use::kNvccAlone},
    {"-Xcompiler", "--compiler-options", true, Use::kNvccAlone},
    {"-Xlinker", "--linker-options", true, Use::kNvccAlone},
    {"-g", "--debug", false, Use::kNvccAlone},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", false, Use::kNvccAlone},
    {"-expt-extended-lambda", "--expt-extended-lambda", false, Use::kNvccAlone},
    {"-extended-lambda", "--extended-lambda", false, Use::kNvccAlone},
    {"-rdc", "--relocatable-device-code", true, Use::kNeedsNvcc},
    {"-Ofc", "--Ofast-compile", true, Use::kNeedsNvcc},
    {"-lto", "--lto", false, Use::kNeedsNvcc},
    {"-arch", "--gpu-architecture", true, Use::kTarget},
    {"-code", "--gpu-code", true, Use::kTarget},
    {"-gencode", "--generate-code", true, Use::kTarget},
    {"-o", "--output-file", true, Use::kNeither},
    {"-x", "--x", true, Use::kNeither},
    {"-c", "--compile", false, Use::kNeither},
    {"-cubin", "--cubin", false, Use::kNeither},
    {"-ptx", "--ptx", false, Use::kNeither},
    {"-shared", "--shared", false, Use::kNeither},
    {"-cudart", "--cudart", true, Use::kNeither},
    // A per-thread default stream would run beside the timed one, unseen.
    {"-default-stream", "--default-stream", true, Use::kNeither},
});

struct Option {
  // Null for one that is not in the table, whose text is then the value.
  const Known* known = nullptr;
  std::string value;
};

// Reads "-name=value", "-name value" as one string or as two, or "-Nvalue", and moves past it.
Option ReadOne(const wire::BuildSpec& spec, int& index) {
  const std::string& text = spec.options(index++);
  const std::string name = text.substr(0, text.find_first_of("= "));
  for (const Known& known : kKnown) {
    if (name != known.name && name != known.long_name) continue;
    if (name != text) return {&known, text.substr(name.size() + 1)};
    const bool follows = known.has_value && index < spec.options_size();
    return {&known, follows ? spec.options(index++) : ""};
  }
  for (const Known& known : kKnown) {
    const bool joins = known.name.size() == 2 &&
                       std::string_view("DUIOLl").find(known.name[1]) != std::string_view::npos;
    if (joins && text.starts_with(known.name)) return {&known, text.substr(2)};
  }
  return {.value = text};
}

std::string Spelled(const Known& known, const std::string& value) {
  return std::string(known.long_name) + (known.has_value ? "=" + value : "");
}

// nvcc takes a list where NVRTC takes one value.
void AddEach(std::vector<std::string>& options, const Known& known, const std::string& values) {
  if (!known.has_value) return options.push_back(Spelled(known, ""));
  std::istringstream list(values);
  for (std::string value; std::getline(list, value, ',');) options.push_back(Spelled(known, value));
}

bool Serves(const Option& option, wire::BuildSpec::Kind kind) {
  const std::string_view name = option.known->name;
  const bool is_kernel = kind == wire::BuildSpec::KIND_KERNEL;
  // The worker decides whether a cubin is linked. The code that it appends needs C++14, and the
  // thunk C++17.
  if (name == "-rdc") return !is_kernel;
  return name != "-std" || (option.value != "c++03" && option.value != "c++11" &&
                            (is_kernel || option.value != "c++14"));
}

// `best`, or the target among `targets` that has more instructions and still runs on `gpu`.
std::string WithFeaturesOf(const std::string& targets, std::string best, const std::string& gpu) {
  // A family's target does not say which of the family's GPUs it is for.
  if (gpu.ends_with('f')) return best;
  for (std::size_t at = 0; (at = targets.find('_', at)) != std::string::npos; ++at) {
    const std::size_t suffix = targets.find_first_not_of("0123456789", at + 1);
    if (suffix == std::string::npos) break;
    const std::optional<Arch> named = ReadArch("sm" + targets.substr(at, suffix + 1 - at));
    const std::optional<Arch> own = ReadArch(best);
    if (named && own && named->features > own->features && named->RunsOn(ReadArch(gpu)->number))
      best = named->Name();
  }
  return best;
}

}  // namespace

Options ReadOptions(const wire::BuildSpec& spec) {
  Options options{.arch = spec.arch()};
  std::vector<std::string> nvrtc;
  bool needs_nvcc = false;
  for (int index = 0; index < spec.options_size();) {
    const Option option = ReadOne(spec, index);
    if (option.known == nullptr) {
      options.nvcc.push_back(option.value);
      // Such as -Xcicc -O1, where what follows is for another program.
      if (option.value.starts_with("-X") && option.value.find('=') == std::string::npos &&
          index < spec.options_size()) {
        options.nvcc.push_back(spec.options(index++));
      }
      needs_nvcc = true;
      continue;
    }
    const Use use = option.known->use;
    if (use == Use::kTarget) options.arch = WithFeaturesOf(option.value, options.arch, spec.arch());
    if (use == Use::kTarget || use == Use::kNeither || !Serves(option, spec.kind())) continue;
    options.nvcc.push_back(Spelled(*option.known, option.value));
    if (use == Use::kBoth) AddEach(nvrtc, *option.known, option.value);
    needs_nvcc |= use == Use::kNeedsNvcc;
  }
  const auto lacks = [&](std::string_view name) {
    return std::ranges::none_of(options.nvcc, [&](auto& each) { return each.starts_with(name); });
  };
  if (lacks("--std=")) {
    for (auto* list : {&options.nvcc, &nvrtc}) list->emplace_back("--std=c++20");
  }
  if (lacks("--optimize=")) options.nvcc.emplace_back("--optimize=2");
  if (!needs_nvcc) options.nvrtc = std::move(nvrtc);
  return options;
}

}  // namespace gpubench::worker::cuda

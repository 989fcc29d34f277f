#include "server/worker/examine.h"

#include <sys/prctl.h>

#include <csignal>

#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/process.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/worker/python/become.h"
#include "server/worker/python/function.h"
#include "server/worker/trial.h"

namespace gpubench::worker {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::uintmax_t kMaxProfileBytes = std::uintmax_t{256} << 20;
constexpr std::size_t kMaxTextBytes = std::size_t{60} << 10;

// The files of the folder. Blobs are there too, under their digests.
constexpr const char* kRequest = "request";
// Exists once the device is open, which shows that the tool works on it.
constexpr const char* kOpened = "opened";
// The failure that ended the programs, or an empty message.
constexpr const char* kOutcome = "outcome";
constexpr const char* kProfile = "profile.ncu-rep";

Words SanitizerCommand(v1::Sanitizer sanitizer) {
  // Counting a kernel's parameters ends in a refused call, which is no fault.
  Words argv = {CudaTool("compute-sanitizer"), "--tool=" + Word(sanitizer), "--error-exitcode=1",
                "--report-api-errors=no",      "--show-backtrace=device",   "--print-limit=20"};
  // Without a gap, an access past one buffer could land in the next.
  if (sanitizer == v1::SANITIZER_MEMCHECK) argv.emplace_back("--padding=4096");
  // Only initcheck has to see the inputs being written.
  if (sanitizer != v1::SANITIZER_INITCHECK)
    argv.emplace_back("--kernel-name-exclude=kns=gpubench_");
  return argv;
}

Words ProfilerCommand(v1::Mode mode) {
  // By default it would lock the clocks, and a config file could make it do so again.
  return {CudaTool("ncu"),
          "--config-file=off",
          "--clock-control=none",
          mode == v1::MODE_WARM ? "--cache-control=none" : "--cache-control=all",
          "--profile-from-start=off",
          "--set=full",
          fmt::format("--export={}", kProfile)};
}

void WriteRequest(const wire::ExamineRequest& request, const BlobReader& blobs,
                  const fs::path& folder) {
  WriteFile(folder / kRequest, request.SerializeAsString());
  const auto write = [&](const std::string& digest) { WriteFile(folder / digest, blobs(digest)); };
  for (const v1::File& file : request.python().files()) write(file.digest());
  for (const wire::LoadRequest& load : request.loads()) {
    if (!request.has_python()) write(load.programs().at(0).artifact());
    for (const wire::Buffer& buffer : load.buffers()) {
      if (buffer.init().has_data()) write(buffer.init().data().digest());
    }
  }
}

template <typename Message>
Message Parsed(const fs::path& file) {
  Message message;
  if (!message.ParseFromString(ReadFile(file))) throw Invalid("{} is garbled.", file.string());
  return message;
}

std::string Text(const std::string& printed) { return Abridge(ValidUtf8(printed), kMaxTextBytes); }

void AddProfile(const fs::path& file, wire::ExamineReply& reply) {
  if (!fs::exists(file)) {
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  "It launches no kernel, so Nsight Compute has nothing to profile.");
  }
  if (fs::file_size(file) > kMaxProfileBytes) {
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  "Its profile has over 256 MiB. Profile a variant with fewer launches.");
  }
  reply.set_profile(ReadFile(file));
  const Captured details =
      Capture({.argv = {CudaTool("ncu"), "--config-file=off", "--import", file}});
  reply.set_text(Text(details.out + details.err));
}

[[noreturn]] void BecomeExaminedPython(const wire::ExamineRequest& request, const fs::path& folder,
                                       const BlobReader& blobs) {
  wire::PythonRequest python = request.python();
  python.set_role(wire::PythonRequest::ROLE_EXAMINED);
  python.set_examined_folder(folder);
  // Or tensors would be parts of one allocation, and an access past one would go unseen.
  if (!request.has_profile()) python.add_environment("PYTORCH_NO_CUDA_MEMORY_CACHING=1");
  python::Become(python, blobs, {-1, -1});
}

void RunEach(const wire::ExamineRequest& request, const fs::path& folder,
             const python::Host* host) {
  std::string blob;
  const BlobReader blobs = [&](const std::string& digest) -> std::string_view {
    return blob = ReadFile(folder / digest);
  };
  if (request.has_python() && host == nullptr) BecomeExaminedPython(request, folder, blobs);
  // Never freed: after a fault the driver must not be called, and the process ends anyway.
  static Device* const device = CudaBackend().open(request.loads().at(0).device()).release();
  WriteFile(folder / kOpened, "");
  if (host != nullptr) host->Start(request.python(), device->stream());
  const auto load_function = [&](const wire::Program& spec, const Bindings& bindings) {
    return std::make_unique<python::Function>(*host, *device, spec, bindings);
  };
  for (const wire::LoadRequest& load : request.loads()) {
    std::vector<Buffer> buffers;
    for (const wire::Buffer& spec : load.buffers())
      buffers.emplace_back(*device, spec, blobs, Buffer::Kind::kBare).Reset(load.seed(), 0);
    const wire::Program& program = load.programs().at(0);
    Trial trial = host != nullptr
                      ? Trial(*device, program, load_function, buffers, load.seed())
                      : Trial(*device, program, Parsed<wire::Artifact>(folder / program.artifact()),
                              buffers, load.seed());
    request.has_profile() ? trial.Profile() : trial.Run();
  }
}

}  // namespace

wire::ExamineReply Examine(const wire::ExamineRequest& request, const BlobReader& blobs) {
  const TempDir scratch;
  const fs::path& folder = scratch.path();
  WriteRequest(request, blobs, folder);
  Words argv = request.has_profile() ? ProfilerCommand(request.profile())
                                     : SanitizerCommand(request.sanitizer());
  // Python takes the place of the program that the tool starts.
  if (request.has_python()) argv.emplace_back("--target-processes=all");
  argv.insert(argv.end(),
              {InstallPrefix() / "bin/gpubench-worker", std::string(kExaminedFlag), folder});
  const Captured ran = Capture({.argv = argv, .directory = folder});

  const bool ended = fs::exists(folder / kOutcome);
  const auto failure = ended ? Parsed<wire::Failure>(folder / kOutcome) : wire::Failure();
  const bool ran_well = ended && failure.message().empty();
  const std::string printed = Text(ran.out + ran.err + failure.message());
  // A profiler has no findings, so if it fails on programs that ran well, the fault is its own.
  if (!fs::exists(folder / kOpened) || (request.has_profile() && ran_well && !ran.exit.ok())) {
    const bool is_denied = printed.find("ERR_NVGPUCTRPERM") != std::string::npos;
    throw Failure(
        wire::Failure::KIND_INTERNAL,
        fmt::format("{} does not work on this GPU. It ended with {}, and printed:\n{}{}", argv[0],
                    ran.exit.Describe(), Abridge(printed, 1500),
                    is_denied ? "\nLoad the driver with "
                                "NVreg_RestrictProfilingToAdminUsers=0. `gpubench doctor` "
                                "says how."
                              : ""));
  }
  if (failure.kind() == wire::Failure::KIND_UNSUPPORTED)
    throw Failure(failure.kind(), failure.message());

  wire::ExamineReply reply;
  reply.set_clean(ran_well && ran.exit.ok());
  reply.set_text(printed);
  if (request.has_profile() && reply.clean()) AddProfile(folder / kProfile, reply);
  return reply;
}

void RunExamined(const fs::path& folder, const python::Host* host) {
  // A hung kernel must not outlive the tool, whichever process group that has put it in.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  wire::Failure outcome;
  try {
    RunEach(Parsed<wire::ExamineRequest>(folder / kRequest), folder, host);
  } catch (const Failure& failure) {
    outcome.set_kind(failure.kind());
    outcome.set_message(ValidUtf8(failure.what()));
  } catch (const std::exception& error) {
    outcome.set_message(ValidUtf8(error.what()));
  }
  WriteFile(folder / kOutcome, outcome.SerializeAsString());
}

}  // namespace gpubench::worker

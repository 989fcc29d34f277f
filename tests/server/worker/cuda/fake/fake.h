// A strict stand-in for libcuda.so.1 and libnvidia-ml.so.1, built into BUILD/fake-cuda. Put that
// folder in LD_LIBRARY_PATH, and the real worker and daemon run on it. It proves nothing about a
// GPU.
//
// A call that breaks a rule of cuda.h, or one of the worker's own, is a violation: a line on stderr
// and in FAKE_CUDA_VIOLATIONS. Queued work runs only when something waits for it, so faults come
// late. Work on a stream that does not take turns with the queued work runs at once, unseen by
// events, and the next wait for all streams really lasts its whole milliseconds.
//
// The worker's own kernels are carried out on host memory. A user's kernel is never executed: it
// writes the byte 0x3c over each poisoned buffer that it is passed, so that all variants agree, and
// takes 10 us. Words anywhere in its name change that:
//
//   _25us, any number  takes that long
//   fake_wrong         writes 0x3d instead
//   fake_idle          writes nothing
//   fake_fault         faults with CUDA_ERROR_ILLEGAL_ADDRESS
//   fake_hang          never ends
//   fake_refused       is refused with CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
//
// Events read a simulated clock that ticks every 32 ns. Each launch or copy adds 2 us to its own
// time, memory moves at 1 TB/s (read plus written), and the multiprocessors run at 1.5 GHz.
// The CUDA runtime does not start on this driver, so a launcher must use the driver API.
//
//   FAKE_CUDA_DEVICES     how many GPUs there are (1); CUDA_VISIBLE_DEVICES chooses among them
//   FAKE_CUDA_SERIAL      a number in their UUIDs (0), for tests that must not share their locks
//   FAKE_CUDA_ARCH        their compute capability (90)
//   FAKE_CUDA_VERSION     the newest CUDA that the driver supports (13000). As 12040, it refuses
//                         later versions' cubins and PTX. Its functions are always those of 12.4
//   FAKE_CUDA_MEMORY      the bytes of each (2 GiB)
//   FAKE_CUDA_INIT_ERROR  what cuInit returns (0)
//   FAKE_CUDA_EXCLUSIVE   1: another process holds each in exclusive mode
//   FAKE_CUDA_COMPUTE_MODE  what that attribute says (0); sole-N, below, makes 3 true
//   FAKE_CUDA_THROTTLE    NVML's bits for why the clocks are held down (0)
//   FAKE_CUDA_PROCESSES   how many foreign processes hold each (0); -1: NVML may not tell
//   FAKE_CUDA_NO_NVML     1: NVML does not start
//   FAKE_CUDA_STATE       a folder, which may be read-only and may change at any time. With a file
//                         foreign-N, a process keeps GPU N busy; with idle-N, one only has a
//                         context; with desktop-N, one draws on it; with broken-N, it gives no
//                         context; and with sole-N, it gives none while another process has one
//   FAKE_CUDA_VIOLATIONS  a file to which violations are appended
//   FAKE_CUDA_TRACE       a file that gets a line for all that runs, and "+kind" or "-kind" for
//                         each handle that is made or released
#pragma once

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace gpubench::fake {

inline long long Setting(const char* name, long long fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::strtoll(text, nullptr, 0);
}

// Empty if there is no such file in FAKE_CUDA_STATE.
inline std::string StateFile(const char* kind, int index) {
  const char* folder = std::getenv("FAKE_CUDA_STATE");
  if (folder == nullptr) return "";
  const std::string path = std::string(folder) + "/" + kind + "-" + std::to_string(index);
  return ::access(path.c_str(), F_OK) == 0 ? path : "";
}

// The GPU of that index before CUDA_VISIBLE_DEVICES.
inline std::string UuidText(int index) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "GPU-%08x-fa4e-0000-0000-%012x",
                static_cast<unsigned>(Setting("FAKE_CUDA_SERIAL", 0)), index);
  return text.data();
}

// A process with a context on that GPU has mapped a file of this name, by which NVML finds it.
inline std::string ContextMarker(int index) { return "fake-cuda-context-" + UuidText(index); }

inline int DriverVersion() { return static_cast<int>(Setting("FAKE_CUDA_VERSION", 13000)); }

}  // namespace gpubench::fake

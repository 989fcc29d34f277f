// Between the cpu device's scheduler, which is in the worker, and a library of CUDA C++.
#pragma once

namespace gpubench::cpu {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMaxBlockThreads = 1024;
constexpr unsigned kMultiprocessors = 4;
constexpr unsigned kMaxSharedBytes = 232448;
// Room after the dynamic shared memory, in which an overrun is noticed.
constexpr unsigned kSharedGuardBytes = 1024;

struct Extent {
  unsigned x, y, z;
};

// A library's built-in variables, each of which is laid out as an Extent.
struct Module {
  void* thread_index;
  void* block_index;
  void* block_size;
  void* grid_size;
  unsigned char* dynamic_shared;
  // How often threads have polled since anything last happened that could end a wait.
  unsigned* idle_polls;
};

struct Launch {
  const char* name;
  const Module* module;
  Extent grid;
  Extent block;
  unsigned long shared_bytes;
  // Runs one thread.
  void (*body)(void* const* arguments);
  void* const* arguments;
};

// A place in the user's source.
struct Site {
  const char* file;
  int line;
};

// How many threads met at a barrier, and how many of them voted yes.
struct Votes {
  unsigned threads;
  unsigned yes;
};

// One lane's part in a warp's collective operation.
struct Exchange {
  unsigned mask;
  // In: this lane's value. Out: that of lane `source`, or all ones if it took no part.
  unsigned long long value;
  unsigned source;
  // If not null, gets the value of each lane that took part.
  unsigned long long* all;
  // Out: the lanes that took part, which are those of `mask` that have not exited.
  unsigned present;
};

// What the scheduler does for a library.
struct Machine {
  // Runs a grid to its end. False, with the reason printed, if it is beyond CUDA's limits.
  bool (*launch)(const Launch& launch);
  Votes (*barrier)(bool vote, Site site);
  void (*exchange)(Exchange& exchange);
  // The lanes of this warp that come to the same site.
  unsigned (*converge)(Site site);
  // Lets the block's other threads run.
  void (*yield)();
  // Never returns.
  void (*fault)(const char* what, Site site);
  unsigned long (*memory_bytes)();
  unsigned long (*available_bytes)();
  unsigned long (*l2_bytes)();
};

// The library exports one of these as "gpubench_attach".
using Attach = const Module* (*)(const Machine* machine);

}  // namespace gpubench::cpu

// What a build of a user's source shows to the worker.
#pragma once

// NOLINTBEGIN(modernize-*): a kernel's source may be C++14, and NVRTC has no <array>.
namespace gpubench {
namespace thunk {

// An entry. The library exports a function that returns it.
struct ExportedFunction {
  // Takes the address of each argument.
  void (*call)(void* const* arguments);
};

// A variable to fill. The library exports a function that returns it.
struct ExportedSymbol {
  // Returns null, or what went wrong.
  const char* (*fill)(const void* value, unsigned long size);
};

// One wire::Layout. A build's bytes are searched for these, so reading them runs none of its code.
struct LayoutRecord {
  // Tells an entry's or a symbol's records from all other bytes.
  unsigned long long key;
  // Which of them this is. The parameters come first, and the members from kFirstMember on.
  int number;
  // The numbers of wire::Layout::Kind and of wire::Type, which is -1 if there is none.
  int kind;
  int type;
  unsigned size;
  unsigned offset;
  int has_more_fields;
  unsigned alignment;
  int is_aggregate;
  // The C++ type and a "]", as far as they fit. Empty in a cubin.
  char name[96];
};

constexpr int kFirstMember = 1 << 20;

}  // namespace thunk
}  // namespace gpubench
// NOLINTEND(modernize-*)

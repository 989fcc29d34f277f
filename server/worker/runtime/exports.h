// What a library that was built from a user's source shows to the worker.
#pragma once

namespace gpubench::thunk {

// A parameter of an entry, as the compiler deduced it.
struct Parameter {
  enum class Kind : unsigned char { kValue, kPointer, kStream };

  Kind kind;
  // The wire::Type of the value or of what is pointed to; -1 if it has none.
  int type;
  unsigned size;
  // A function's signature that ends in "T = ", the C++ type and "]".
  const char* signature;
};

// An entry. The library exports a function that returns it.
struct Function {
  int count;
  const Parameter* parameters;
  // Takes the address of each argument.
  void (*call)(void* const* arguments);
};

// A variable to fill. The library exports a function that returns it.
struct Symbol {
  unsigned long size;
  // Returns null, or what went wrong.
  const char* (*fill)(const void* value, unsigned long size);
};

}  // namespace gpubench::thunk

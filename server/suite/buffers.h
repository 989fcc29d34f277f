// An arg of a suite, made concrete at one point.
#pragma once

#include "server/suite/file_set.h"
#include "server/suite/scope.h"
#include "server/suite/suite.h"

namespace gpubench::suite {

// The extents of an arg that has a shape, and how its elements lie in its buffer.
wire::PythonCall::Shape LayoutOf(const ArgSpec& arg, const Scope& scope);

// For an arg that has a shape. Its values depend on the seed and its name alone, so that adding or
// moving other args does not change them.
wire::Buffer MakeBuffer(const ArgSpec& arg, const Scope& scope, FileSet& files);

// Throws Error if the type cannot hold the value.
wire::Argument::Scalar MakeScalar(const std::string& type, const Expression& value,
                                  const Scope& scope);

// The name of the arg's type at this point.
std::string TypeNameOf(const ArgSpec& arg, const Scope& scope);

// The index of the buffer in `buffers` that equals `buffer`, which is appended if none does.
std::uint32_t Intern(const wire::Buffer& buffer, std::vector<wire::Buffer>& buffers);

}  // namespace gpubench::suite

// Small tools for the texts that go into messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench {

// `bytes` without whatever is not UTF-8, which a protobuf string may not hold.
std::string ValidUtf8(std::string_view bytes);

// `text` if it has at most `limit` bytes; otherwise its two ends, around a note of the gap.
std::string Abridge(std::string_view text, std::size_t limit);

// `text` with ASCII letters in lower case.
std::string Lower(std::string_view text);

// Whether `name` fits the shell-style `pattern`.
bool GlobMatches(const std::string& pattern, const std::string& name);

// `unknown kernel "sofmax". Did you mean "softmax"? The kernels are copy, softmax.`
// `plural` names the valid ones, as in "kernels" or "axes here".
std::string UnknownName(std::string_view noun, std::string_view name, std::string_view plural,
                        const std::vector<std::string>& valid);

// The parts between separators, without the empty ones.
std::vector<std::string> Split(std::string_view text, char separator);

// The parts that are not empty, with `separator` between them.
std::string Join(const std::vector<std::string>& parts, std::string_view separator);

// "1 case", "2 cases".
std::string Count(std::size_t count, std::string_view noun);

}  // namespace gpubench

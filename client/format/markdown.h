// GitHub-flavoured Markdown in which others' text cannot format, link, or mention anyone.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace gpubench::client {

// GitHub takes comments of 65,536 characters. The rest is for what a script adds.
inline constexpr std::size_t kMarkdownBytes = 60'000;

// `text` as one printable span of code.
std::string CodeSpan(std::string_view text);

// `text` as one line, to follow something else on that line. Each word that Markdown or GitHub
// could act on becomes a span of code, and so does what `text` itself has in backticks.
std::string Prose(std::string_view text);

// `text` as a block of code, with a line end.
std::string Fenced(std::string_view text);

// What `render` makes of the first so many of `count` items: all of them if that fits
// kMarkdownBytes, and else as many as fit, with a line that counts the rest as `noun`s.
std::string FitMarkdown(std::size_t count, std::string_view noun,
                        const std::function<std::string(std::size_t)>& render);

}  // namespace gpubench::client

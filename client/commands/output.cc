#include "client/commands/output.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::client {

void Print(std::string_view text) {
  try {
    WriteAll(STDOUT_FILENO, text);
  } catch (const Error& error) {
    throw Error(Code::kInternal, "stdout: {}", error.what());
  }
}

void Say(std::string_view message) { std::fputs((PrintableLines(message) + '\n').c_str(), stderr); }

std::filesystem::path WritablePath(const std::string& text) {
  namespace fs = std::filesystem;
  fs::path path = fs::absolute(text);
  if (fs::is_directory(path)) throw Invalid("{} is a folder. Name a file in it.", path.string());
  if (::access((fs::exists(path) ? path : path.parent_path() / ".").c_str(), W_OK) != 0) {
    throw Invalid("{}. Name a file in a folder that exists and that you can write.",
                  SystemError("Cannot write " + path.string()).what());
  }
  return path;
}

FlagGroup Output::Flags() {
  return {"Output",
          {{"--format", "FORMAT",
            has_cases_ ? "table (default), csv, json, markdown, junit or html"
                       : "table (default), csv, json or markdown",
            [this](const std::string& value) { format_ = Parse(value); }},
           {.names = "--output",
            .value = "FORMAT=PATH",
            .help = "Also write that format to a file; repeatable",
            .set = [this](const std::string& value) { AddFile(value); },
            .repeatable = true}}};
}

FlagGroup Output::CaseFlags() {
  has_cases_ = true;
  return Flags();
}

bool Output::Uses(Format format) const {
  return format_ == format ||
         std::ranges::any_of(files_, [&](const auto& file) { return file.second == format; });
}

Format Output::Parse(const std::string& name) const {
  const Format format = ParseFormat(name);
  if (format == Format::kHeader && !has_cases_)
    throw Invalid("Only a run of `gpubench tune` has a header.");
  if ((format == Format::kJunit || format == Format::kHtml) && !has_cases_) {
    throw Invalid("Only results and diffs have {}. Choose table, csv, json or markdown.",
                  format == Format::kHtml ? "HTML" : "JUnit");
  }
  return format;
}

void Output::AddFile(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos || equals + 1 == argument.size()) {
    throw Invalid(R"("{}" is not FORMAT=PATH. Write it as in csv=results.csv.)", argument);
  }
  const Format format = Parse(argument.substr(0, equals));
  const std::filesystem::path path = WritablePath(argument.substr(equals + 1));
  if (!files_.emplace(path, format).second) {
    throw Invalid("{} is named twice. Give each format a file of its own.", path.string());
  }
}

void Output::Emit(const Report& report) const {
  std::vector<std::string> faults;
  // Files come first, since a reader of stdout that leaves early ends this process.
  for (const auto& [path, format] : files_) {
    try {
      WriteFile(path, Render(report, format));
    } catch (const Error& error) {
      // The report has nothing for this format, and its own exit code says why.
      if (error.code() == Code::kFailedPrecondition) Say(error.what());
      if (error.code() != Code::kFailedPrecondition) faults.emplace_back(error.what());
    }
  }
  Print(Render(report, format_, StyleOf(STDOUT_FILENO)));
  if (format_ == Format::kCsv) {
    for (const std::string& notice : report.notices) Say("Note: " + notice);
  }
  if (!faults.empty()) throw Error(Code::kInternal, "{}", Join(faults, "\n"));
}

}  // namespace gpubench::client

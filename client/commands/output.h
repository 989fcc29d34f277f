// Where a command's words go: results to stdout and files, all else to stderr.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "client/commands/subcommand.h"
#include "client/format/report.h"

namespace gpubench::client {

// Writes to stdout. Throws Error if that fails.
void Print(std::string_view text);

// Writes a message to stderr, made printable and with a line end.
void Say(std::string_view message);

// The choices of --format and --output.
class Output {
 public:
  // They write to this object. --output refuses a path that cannot be written, so that no run is
  // made in vain, but leaves the file alone until Emit.
  FlagGroup Flags();

  // Writes all that can be written, and then throws Error if something could not.
  void Emit(const Report& report) const;

  Format format() const { return format_; }

 private:
  void AddFile(const std::string& argument);

  Format format_ = Format::kTable;
  std::map<std::filesystem::path, Format> files_;
};

}  // namespace gpubench::client

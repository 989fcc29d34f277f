// Making the lines of `gpubench doctor`.
#pragma once

#include <string>
#include <string_view>

#include "gpubench/v1/doctor.pb.h"

namespace gpubench {

// `found` and `fix` may hold any bytes.
v1::Finding Fine(const std::string& subject, std::string_view found);
v1::Finding Note(const std::string& subject, std::string_view found, std::string_view fix = "");
v1::Finding Problem(const std::string& subject, std::string_view found, std::string_view fix = "");

// `word` as a shell must be given it.
std::string ShellWord(const std::string& word);

// One program's package in each place.
struct Package {
  const char* apt;
  const char* dnf;
  const char* conda;
};

// The command that installs it on this host, with the way for a user without root in a comment.
std::string InstallCommand(const Package& package);

}  // namespace gpubench

// Flags and kinds of value that several commands share.
#pragma once

#include <google/protobuf/duration.pb.h>
#include <google/protobuf/repeated_ptr_field.h>

#include <cstdint>
#include <string>
#include <vector>

#include "client/commands/subcommand.h"
#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

// A whole number in decimal, from `least` to `most`. Throws an Error with kInvalidArgument.
std::uint64_t ParseWhole(const std::string& text, std::uint64_t least = 1,
                         std::uint64_t most = UINT32_MAX);

// As ParseAge() in proto/common/units.h.
google::protobuf::Duration ParseAgeFlag(const std::string& text);

// A repeatable flag whose values, split at commas, are added to `names`.
Flag NamesFlag(std::string flag, std::string value, std::string help,
               google::protobuf::RepeatedPtrField<std::string>& names);

// A flag and a positional argument whose value becomes `text`.
Flag TextFlag(std::string flag, std::string value, std::string help, std::string& text);
Flag RequiredArgument(std::string name, std::string help, std::string& text);

// -s, for the commands that read a suite.
Flag SuiteFlag(std::string& where);

// The choices that name a run or a project. The flags write to this object.
class RunChoice {
 public:
  // The optional positional argument with the REF.
  Flag RefFlag(std::string name);
  // -s and --project.
  FlagGroup ProjectFlags();

  // The project that the flags name; empty without them.
  std::string NamedProject() const;
  // The named project, or else that of the suite in this folder; empty if there is none.
  std::string Project() const;
  // Looks within that project.
  v1::RunRef Ref() const { return Ref(ref_); }
  v1::RunRef Ref(const std::string& name) const;
  // The value of -s.
  const std::string& suite() const { return suite_; }

 private:
  std::string ref_;
  std::string suite_;
  std::string project_;
};

}  // namespace gpubench::client

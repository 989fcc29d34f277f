#include "client/commands/flags.h"

#include <google/protobuf/util/time_util.h>

#include <charconv>
#include <utility>

#include "client/checkout/suite.h"
#include "client/format/text.h"
#include "proto/common/error.h"
#include "proto/common/units.h"

namespace gpubench::client {

std::uint64_t ParseWhole(const std::string& text, std::uint64_t least, std::uint64_t most) {
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, fault] = std::from_chars(text.data(), end, number);
  if (fault != std::errc() || rest != end || number < least || number > most) {
    throw Invalid(R"("{}" will not do. Give a whole number from {} to {}.)", text, least, most);
  }
  return number;
}

google::protobuf::Duration ParseAgeFlag(const std::string& text) {
  return google::protobuf::util::TimeUtil::MillisecondsToDuration(
      std::chrono::ceil<std::chrono::milliseconds>(ParseAge(text)).count());
}

Flag NamesFlag(std::string flag, std::string value, std::string help,
               google::protobuf::RepeatedPtrField<std::string>& names) {
  const auto add = [&names](const std::string& list) {
    const std::vector<std::string> parts = Split(list, ',');
    if (parts.empty()) throw Invalid(R"("{}" holds no name. Write them as in a,b.)", list);
    names.Add(parts.begin(), parts.end());
  };
  return {.names = std::move(flag),
          .value = std::move(value),
          .help = std::move(help),
          .set = add,
          .repeatable = true};
}

Flag TextFlag(std::string flag, std::string value, std::string help, std::string& text) {
  return {std::move(flag), std::move(value), std::move(help),
          [&text](const std::string& given) { text = given; }};
}

Flag RequiredArgument(std::string name, std::string help, std::string& text) {
  Flag flag = TextFlag(std::move(name), "", std::move(help), text);
  flag.required = true;
  return flag;
}

Flag SuiteFlag(std::string& where) {
  return TextFlag("-s,--suite", "DIR",
                  "A suite's folder or file, or builtin (default: here, else builtin)", where);
}

Flag RunChoice::RefFlag(std::string name) {
  return TextFlag(std::move(name), "",
                  "A run id, latest (default), previous, a pinned name, commit:SHA or branch:NAME",
                  ref_);
}

FlagGroup RunChoice::ProjectFlags() {
  Flag suite = SuiteFlag(suite_);
  suite.help = "Look among the runs of this suite, or of builtin";
  return {"Project",
          {suite,
           {.names = "--project",
            .value = "NAME",
            .help = "Look among the runs of this project",
            .set = [this](const std::string& value) { project_ = value; },
            .excludes = {"--suite"}}}};
}

std::string RunChoice::NamedProject() const {
  if (suite_.empty()) return project_;
  const std::optional<Suite> suite = FindSuite(suite_);
  return suite ? suite->project : std::string(kCatalog);
}

std::string RunChoice::Project() const {
  if (!suite_.empty() || !project_.empty()) return NamedProject();
  const std::optional<Suite> suite = FindSuite("");
  return suite ? suite->project : "";
}

v1::RunRef RunChoice::Ref(const std::string& name) const {
  v1::RunRef ref;
  ref.set_ref(name);
  // An id needs no project, so a half-edited suite here must not stand in its way.
  const bool is_id = !name.empty() && name.find_first_not_of("0123456789") == std::string::npos;
  ref.set_project(is_id ? NamedProject() : Project());
  return ref;
}

}  // namespace gpubench::client

#include "client/commands/flags.h"

#include <charconv>
#include <utility>

#include "client/checkout/suite.h"
#include "client/format/text.h"
#include "proto/error.h"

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

Flag SuiteFlag(std::string& where) {
  return {"-s,--suite", "DIR", "A suite's folder or file, or builtin (default: here, else builtin)",
          [&where](const std::string& value) { where = value; }};
}

Flag RunChoice::RefFlag(std::string name) {
  return {std::move(name), "", "A run id, latest (default), previous or commit:SHA",
          [this](const std::string& value) { ref_ = value; }};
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

v1::RunRef RunChoice::Ref() const {
  v1::RunRef ref;
  ref.set_ref(ref_);
  ref.set_project(NamedProject());
  // An id needs no project, so a half-edited suite here must not stand in its way.
  const bool is_id = !ref_.empty() && ref_.find_first_not_of("0123456789") == std::string::npos;
  if (ref.project().empty() && !is_id) {
    if (const std::optional<Suite> suite = FindSuite("")) ref.set_project(suite->project);
  }
  return ref;
}

}  // namespace gpubench::client

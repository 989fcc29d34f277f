#include "server/suite/description.h"

#include <re2/re2.h>

#include <filesystem>
#include <sstream>

#include "proto/common/suite_header.h"
#include "server/suite/parse.h"
#include "server/suite/python.h"

namespace gpubench::suite {
namespace {

// A guess that only chooses whose import is spared. Empty if the file imports none.
std::string FrameworkImportedBy(const std::string& source) {
  for (const auto& [framework, modules] :
       {std::pair("torch", "torch|triton|helion"), {"jax", "jax"}, {"numpy", "numpy"}}) {
    if (RE2::PartialMatch(source, RE2(fmt::format(R"((?m)^(import|from) [\w, ]*\b({})\b)", modules),
                                      RE2::Latin1)))
      return framework;
  }
  return "";
}

}  // namespace

std::string DescriptionPath(const std::string& path) { return ".gpubench/" + path + ".toml"; }

wire::PythonRequest DescribeRequestFor(const std::string& path, const v1::Sources& sources,
                                       const ContentReader& read, const Target& target) {
  const std::string source = read(FileSet(sources, read).Find(path).digest());
  const toml::table keys = ParseToml(SuiteHeader(source, path), path);
  const Origin origin{path};
  const Field header(keys, origin);
  const auto environment = header.Find("environment");
  Interpreter interpreter;
  At(environment.value_or(header).place(), [&] {
    ChooseInterpreter(environment ? environment->String() : kDefaultEnvironment, target.pythons,
                      interpreter);
  });
  wire::PythonRequest& request = interpreter.request;
  request.set_role(wire::PythonRequest::ROLE_DESCRIBER);
  request.set_suite(path);
  if (environment) request.set_suites_environment(environment->String());
  request.set_device("cpu");
  request.set_framework(FrameworkImportedBy(source));
  request.add_include(std::filesystem::path(path).parent_path());
  for (const std::string& folder : ParseInclude(header)) request.add_include(folder);
  request.mutable_environment()->Add(target.environment.begin(), target.environment.end());
  *request.mutable_files() = sources.files();
  request.set_may_fork(MayFork(request, sources));
  return request;
}

std::string WholeDescription(const std::string& path, const v1::Sources& sources,
                             const ContentReader& read, const std::string& replied) {
  return SuiteHeader(read(FileSet(sources, read).Find(path).digest()), path) + replied;
}

Origin OriginOfDescription(const std::string& description, const std::string& path) {
  static const RE2 kMark(R"(# line (\d{1,9})$)");
  Origin origin{path};
  std::istringstream lines(description);
  std::size_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (std::size_t marked = 0; RE2::PartialMatch(line, kMark, &marked))
      origin.lines[number] = marked;
  }
  return origin;
}

}  // namespace gpubench::suite

// Compilers that answer at once, and a queue that uses them.
#pragma once

#include <atomic>

#include "server/build/run_builds.h"
#include "tests/support.h"

namespace gpubench::build {

struct FakeCompilers {
  std::string toolchain = "first";
  std::atomic<int> calls = 0;
  // It is given a build that has succeeded in one second, and may change that.
  std::function<void(const wire::BuildSpec&, pool::Outcome&)> change = [](auto&, auto&) {};
  TempDir data;
  BuildQueue queue{{.find =
                        [this](auto&, auto&) {
                          return Parse<wire::DescribeReply>("toolchain: '" + toolchain + "'");
                        },
                    .ask =
                        [this](const pool::Call& call, auto&) {
                          ++calls;
                          pool::Outcome outcome;
                          if (call.request.has_command()) return outcome;
                          outcome.reply.mutable_build()->set_seconds(1);
                          change(call.request.build(), outcome);
                          return outcome;
                        }},
                   data.path(),
                   {},
                   1};
};

// A case of that name whose build is of that source.
inline Case CompiledCase(const std::string& name, const std::string& source) {
  Build build;
  build.spec.set_source(source);
  Case made{.kind = CompiledKind{std::make_shared<Build>(build)}, .compile_timeout = Seconds(60)};
  made.result.set_name(name);
  return made;
}

}  // namespace gpubench::build

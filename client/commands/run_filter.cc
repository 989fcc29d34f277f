#include "client/commands/run_filter.h"

#include "client/commands/flags.h"
#include "client/commands/origin.h"

namespace gpubench::client {

FlagGroup FilterFlags(v1::ListRunsRequest& request) {
  using Value = const std::string&;
  const auto until = [&](Value text) {
    constexpr std::int64_t kDay = 86'400;
    google::protobuf::Timestamp& end = *request.mutable_until() = ParseDate(text);
    end.set_seconds(end.seconds() + (text.find('T') == std::string::npos ? kDay : 1));
  };
  return {"Only the runs",
          {TextFlag("--branch", "NAME", "Of this branch", *request.mutable_branch()),
           TextFlag("--user", "NAME", "Of this owner", *request.mutable_owner()),
           LabelFlag("With this label; repeatable", *request.mutable_labels()),
           {"--since", "DATE", "From this day or time on, as in 2026-03-01",
            [&](Value text) { *request.mutable_since() = ParseDate(text); }},
           {"--until", "DATE", "Up to this day or time, and including it", until}}};
}

}  // namespace gpubench::client

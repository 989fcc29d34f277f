#include "server/web/pages/parts.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "proto/common/describe.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::web {
namespace {

constexpr std::size_t kRowsOfPage = 300;
constexpr std::size_t kRowsOfTable = 100;
constexpr std::size_t kMostFailures = 50;

}  // namespace

Object TimeOf(const google::protobuf::Timestamp& time) {
  const std::string text = google::protobuf::util::TimeUtil::ToString(time);
  return {{"iso", text}, {"utc", fmt::format("{} {} UTC", text.substr(0, 10), text.substr(11, 5))}};
}

Object Badge(const std::string& word) {
  static const std::map<std::string, std::pair<const char*, const char*>> kLooks = {
      {"regressed", {"bad", "▲"}},     {"improved", {"good", "▼"}},
      {"unchanged", {"plain", "="}},   {"inconclusive", {"doubt", "?"}},
      {"changed", {"doubt", "≠"}},     {"added", {"plain", "+"}},
      {"removed", {"doubt", "−"}},     {"fixed", {"good", "✓"}},
      {"skipped", {"plain", "○"}},     {"ok", {"good", "✓"}},
      {"finished", {"good", "✓"}},     {"queued", {"plain", "…"}},
      {"running", {"busy", "●"}},      {"cancelled", {"doubt", "○"}},
      {"free", {"good", "○"}},         {"busy", {"busy", "●"}},
      {"occupied", {"doubt", "!"}},    {"drained", {"doubt", "−"}},
      {"unallocated", {"plain", "○"}}, {"pending", {"doubt", "…"}}};
  const auto look = kLooks.find(word);
  const auto [tone, sign] = look != kLooks.end() ? look->second : std::pair("bad", "✕");
  return {{"word", word}, {"tone", tone}, {"sign", sign}};
}

Object RunRow(const Visit& visit, const v1::Run& run) {
  const v1::Progress& progress = run.progress();
  // Of another project's run, a caller gets only its outline.
  const bool is_open = run.has_created();
  const auto only = [&](const char* name, const std::string& value) {
    return visit.route.path == "/runs" ? visit.LinkWith({{name, value}, {"before", ""}})
                                       : visit.Link({"/runs", {{name, value}}});
  };
  return {
      {"id", std::to_string(run.id())},
      {"link", IfAny(is_open ? visit.Link(RunRoute(run.id())) : "")},
      {"diff_link",
       IfAny(run.has_baseline() && HasEnded(run.state()) ? visit.Link(DiffRoute(run.id())) : "")},
      {"against", run.baseline().ref()},
      {"state", Badge(Word(run.state()))},
      {"created", is_open ? Data(TimeOf(run.created())) : Data(false)},
      {"project", run.project()},
      {"project_link", only("project", run.project())},
      {"owner", run.owner()},
      {"owner_link", only("user", run.owner())},
      {"device", run.device_model()},
      {"method", is_open ? DescribeMethod(run) : ""},
      {"git", DescribeGit(run.git())},
      {"labels", IfAny(DescribeLabels(run))},
      {"has_ended", HasEnded(run.state())},
      {"done", std::to_string(progress.done())},
      {"total", std::to_string(progress.total())},
      {"failed", IfAny(progress.failed() > 0 ? std::to_string(progress.failed()) : "")},
      {"activity", DescribeActivity(progress)}};
}

Object Choices(const Visit& visit, const std::string& name, const std::vector<std::string>& values,
               const std::string& chosen) {
  List options;
  for (const std::string& value : values) {
    options.emplace_back(Object{
        {"text", value}, {"link", visit.LinkWith({{name, value}})}, {"chosen", value == chosen}});
  }
  return {{"options", options}, {"is_choice", values.size() > 1 && !visit.is_report()}};
}

List KeptFields(const Visit& visit, const std::vector<std::string>& but) {
  List fields;
  for (const auto& [name, value] : visit.route.query) {
    if (!value.empty() && name != "page" && std::ranges::count(but, name) == 0)
      fields.emplace_back(Object{{"name", name}, {"value", value}});
  }
  return fields;
}

std::function<bool(const std::string&)> NameFilter(const Visit& visit) {
  return [words = Split(Lower(visit.Get("find")), ' ')](const std::string& name) {
    return std::ranges::all_of(words, [&](const std::string& word) {
      return Lower(name).find(word) != std::string::npos;
    });
  };
}

Slice::Slice(const Visit& visit, std::size_t count) : end(count) {
  if (visit.is_report() || count <= kRowsOfPage) return;
  const std::size_t pages = (count + kRowsOfPage - 1) / kRowsOfPage;
  const std::size_t page = std::min<std::size_t>(visit.Whole("page", 1), pages);
  begin = (page - 1) * kRowsOfPage;
  end = std::min(begin + kRowsOfPage, count);
  const auto link = [&](std::size_t to) {
    return IfAny(to < 1 || to > pages ? ""
                                      : visit.LinkWith({{"page", std::to_string(to)}}) + "#cases");
  };
  pager = {{"where", fmt::format("{} to {} of {}", begin + 1, end, count)},
           {"previous", link(page - 1)},
           {"next", link(page + 1)}};
}

void Slice::Fill(Object& values, std::function<Object(std::size_t, Footnotes&)> row) const {
  const auto notes = std::make_shared<Footnotes>();
  values.emplace(
      "tables", LazyList([begin = begin, end = end, notes, row = std::move(row)](const auto& take) {
        for (std::size_t first = begin; first < end; first += kRowsOfTable) {
          List rows;
          for (std::size_t i = first; i < std::min(first + kRowsOfTable, end); ++i)
            rows.emplace_back(row(i, *notes));
          take(Object{{"rows", std::move(rows)}, {"is_first", first == begin}});
        }
      }));
  values.emplace("footnotes", LazyList([notes](const auto& take) { notes->ForEach(take); }));
  values.emplace("pager", pager.empty() ? Data(false) : Data(pager));
}

List Footnotes::Add(const google::protobuf::RepeatedPtrField<v1::Warning>& warnings,
                    const std::string& message) {
  List marks;
  if (!message.empty()) marks.emplace_back(Add(message));
  for (const v1::Warning& warning : warnings) marks.emplace_back(Add(warning.message()));
  return marks;
}

Object Footnotes::Add(const std::string& text) {
  const auto [entry, is_new] = numbers_.emplace(text, numbers_.size() + 1);
  if (is_new) texts_.push_back(&entry->first);
  return {{"number", std::to_string(entry->second)}};
}

void Footnotes::ForEach(const std::function<void(const Data&)>& take) const {
  for (std::size_t i = 0; i < texts_.size(); ++i)
    take(Object{{"number", std::to_string(i + 1)}, {"text", *texts_[i]}});
}

std::optional<v1::CaseResult> WholeCase(const Visit& visit, std::int64_t run_id, v1::Side side,
                                        const std::string& name) {
  visit.caller.RequireCall("GetRun");
  v1::GetRunRequest request;
  request.mutable_run()->set_ref(std::to_string(run_id));
  request.set_side(side);
  request.set_case_name(name);
  request.set_include_logs(true);
  request.set_include_samples(true);
  const v1::GetRunResponse found = visit.queries.GetRun(visit.caller, request);
  return found.results().empty() ? std::nullopt : std::optional(found.results(0));
}

void Failures::Add(const std::string& name, const std::string& message) {
  ++count_;
  auto alike = std::ranges::find(shown_, message, &Alike::message);
  if (alike == shown_.end() && shown_.size() == kMostFailures) return;
  if (alike == shown_.end()) alike = shown_.insert(alike, {message});
  if (alike->count++ < kMostFailures) alike->names.push_back(name);
}

Object Failures::Describe(const Visit& visit, std::int64_t run_id, v1::Side side) const {
  List failures;
  std::size_t left = count_;
  for (Alike alike : shown_) {
    // A reference that was not selected has no result.
    const std::optional<v1::CaseResult> result = WholeCase(visit, run_id, side, alike.names[0]);
    const std::string log = result ? result->log() : "";
    left -= alike.count;
    if (alike.count > kMostFailures)
      alike.names.back() = fmt::format("and {} more", alike.count - kMostFailures + 1);
    const bool says_more = !log.starts_with(alike.message) || log.size() > alike.message.size() + 1;
    failures.emplace_back(Object{{"status", Badge(result ? Word(result->status()) : "failed")},
                                 {"names", TextsOf(alike.names)},
                                 {"message", alike.message},
                                 {"log", IfAny(says_more ? log : "")}});
  }
  return {{"has_failures", count_ > 0},
          {"count", std::to_string(count_)},
          {"each", failures},
          {"more", IfAny(left > 0 ? std::to_string(left) : "")}};
}

}  // namespace gpubench::web

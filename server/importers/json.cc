#include "server/importers/json.h"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>

#include "proto/common/text.h"
#include "server/importers/numbers.h"

namespace gpubench::importers {
namespace {

// Numbers stay text, which keeps their place, and every digit for the C library to round.
constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseIterativeFlag |
                            rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNanAndInfFlag |
                            rapidjson::kParseNumbersAsStringsFlag;

const rapidjson::Value& ValueAt(const void* value) {
  static const rapidjson::Value kMissing;
  return value == nullptr ? kMissing : *static_cast<const rapidjson::Value*>(value);
}

std::string_view ViewOf(const rapidjson::Value& text) {
  return {text.GetString(), text.GetStringLength()};
}

// Every format starts with a key, or with a list of objects or of rows. A log line such as
// "[1/3] {warm}" does not.
bool StartsResults(std::string_view text) {
  static const RE2 kStart(
      R"([ \t]*(?:\[\s*)?\{\s*(?:\}\s*,|"(?:[^"\\\n]|\\.)*"\s*:)|[ \t]*\[\s*\[\s*")", RE2::Latin1);
  text = text.substr(0, 4096);
  re2::StringPiece start(text.data(), text.size());
  return RE2::Consume(&start, kStart);
}

std::string_view LineAt(std::string_view text, std::size_t start) {
  return text.substr(start, text.find_first_of("\r\n", start) - start);
}

// Whether a line has a key that no log line would.
bool HasResults(std::string_view line) {
  return std::ranges::any_of(std::array{R"("benchmarks":)", R"("benchmark_values":)"},
                             [&](const char* key) { return line.find(key) != line.npos; });
}

// C prints nan and inf, which RapidJSON knows only as NaN and Inf.
void RespellNonFinite(std::string& text) {
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    if (rest[0] == '"' || rest[0] == '\n') is_in_string = !is_in_string && rest[0] == '"';
    if (is_in_string && rest[0] == '\\') ++i;
    if (!is_in_string && rest.starts_with("nan")) text.replace(i, 3, "NaN");
    if (!is_in_string && rest.starts_with("inf")) text[i] = 'I';
  }
}

}  // namespace

struct JsonText::Values {
  rapidjson::MemoryPoolAllocator<> pool;
  std::deque<rapidjson::Value> roots;
};

JsonText::JsonText(std::string_view text) : text_(text), values_(std::make_unique<Values>()) {
  for (std::size_t at = 0; at < text.size();) {
    if (StartsResults(text.substr(at))) {
      at = Parse(at);
    } else if (const std::string_view line = LineAt(text, at); HasResults(line)) {
      throw Invalid(
          "{}the JSON of these results starts after other text on its line. Have the "
          "benchmark write it to a file of its own.",
          PlaceOf(at));
    } else {
      at += line.size() + 1;
    }
  }
}

JsonText::~JsonText() = default;

std::size_t JsonText::Parse(std::size_t start) {
  if (copy_.empty()) RespellNonFinite(copy_ = text_);
  rapidjson::InsituStringStream stream(copy_.data() + start);
  rapidjson::Document document(&values_->pool);
  if (document.ParseStream<kFlags>(stream).HasParseError()) {
    const std::size_t at = std::min(start + document.GetErrorOffset(), text_.size());
    if (text_.find_first_not_of(" \t\r\n", at) == std::string_view::npos)
      throw Invalid("{}the JSON ends early. Did the benchmark crash while it wrote?", PlaceOf(at));
    static const RE2 kGrouped(R"(\d,\d)");
    const std::string around(text_.substr(at - std::min<std::size_t>(at, 2), 3));
    const bool grouped = RE2::FullMatch(around, kGrouped);
    // A log line such as {"config": <Config at 0x7f>}.
    const std::string_view line = LineAt(text_, start);
    if (!grouped && at < start + line.size() && line.ends_with('}') && !HasResults(line))
      return start + line.size();
    throw Invalid("{}this is not JSON: {}", PlaceOf(at),
                  grouped ? "a number has a comma in it. Run the benchmark with LC_ALL=C."
                          : rapidjson::GetParseError_En(document.GetParseError()));
  }
  rapidjson::Value& root = values_->roots.emplace_back();
  root.Swap(document);
  documents_.push_back({this, &root});
  return start + stream.Tell();
}

std::string JsonText::PlaceOf(std::size_t offset) const {
  const std::string_view before = text_.substr(0, offset);
  return fmt::format("line {}, column {}: ", 1 + std::ranges::count(before, '\n'),
                     before.size() - (before.rfind('\n') + 1) + 1);
}

bool Json::IsObject() const { return ValueAt(value_).IsObject(); }
bool Json::IsArray() const { return ValueAt(value_).IsArray(); }
bool Json::IsTrue() const { return ValueAt(value_).IsTrue(); }
bool Json::IsFalse() const { return ValueAt(value_).IsFalse(); }

Json Json::operator[](std::string_view key) const {
  if (!IsObject()) return {};
  for (const auto& member : ValueAt(value_).GetObject()) {
    if (ViewOf(member.name) == key && !member.value.IsNull()) return {text_, &member.value};
  }
  return {};
}

std::vector<Json> Json::Items() const {
  std::vector<Json> items;
  if (!IsArray()) return items;
  for (const rapidjson::Value& item : ValueAt(value_).GetArray()) items.push_back({text_, &item});
  return items;
}

std::vector<std::pair<std::string, Json>> Json::Members() const {
  std::vector<std::pair<std::string, Json>> members;
  if (!IsObject()) return members;
  for (const auto& member : ValueAt(value_).GetObject())
    members.emplace_back(Json(text_, &member.name).Text(), Json(text_, &member.value));
  return members;
}

std::vector<std::pair<std::string, double>> Json::NumbersBut(
    std::span<const std::string_view> skipped) const {
  std::vector<std::pair<std::string, double>> numbers;
  if (!IsObject()) return numbers;
  for (const auto& member : ValueAt(value_).GetObject()) {
    if (std::ranges::find(skipped, ViewOf(member.name)) != skipped.end()) continue;
    if (const std::optional<double> number = Json(text_, &member.value).Number())
      numbers.emplace_back(Json(text_, &member.name).Text(), *number);
  }
  return numbers;
}

std::string Json::Text() const {
  // An escape can spell half of a surrogate pair.
  return ValueAt(value_).IsString() ? ValidUtf8(ViewOf(ValueAt(value_))) : "";
}

std::optional<double> Json::Number() const {
  return ValueAt(value_).IsString() ? PlainNumber(ViewOf(ValueAt(value_))) : std::nullopt;
}

double Json::RequireNumber(std::string_view what, Json parent) const {
  if (const std::optional<double> number = Number()) return *number;
  if (!*this) throw parent.Wrong("{} is missing here.", what);
  throw(Offset(false) ? *this : parent)
      .Wrong(R"({} is "{}", which is no number.)", what, Abridge(Text(), 100));
}

std::optional<std::size_t> Json::Offset(bool last) const {
  for (const rapidjson::Value* value = &ValueAt(value_);;) {
    if (value->IsString()) return value->GetString() - text_->copy_.data();
    if (value->IsArray() && !value->Empty()) {
      value = &(*value)[last ? value->Size() - 1 : 0];
    } else if (value->IsObject() && !value->ObjectEmpty()) {
      value = &(last ? value->MemberEnd() - 1 : value->MemberBegin())->name;
    } else {
      return std::nullopt;
    }
  }
}

bool Json::OnOneLine() const {
  const std::size_t first = Offset(false).value_or(0);
  const std::size_t last = std::max(first, Offset(true).value_or(0));
  // The brace before the first key may be all that stands on the line before.
  const std::size_t start = text_->text_.find_last_of("{[", first);
  return text_->text_.find('\n', std::min(start, first)) >= last;
}

std::string Json::Place() const {
  const std::optional<std::size_t> offset = Offset(false);
  return offset ? text_->PlaceOf(*offset) : "";
}

}  // namespace gpubench::importers

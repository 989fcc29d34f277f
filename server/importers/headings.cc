#include "server/importers/headings.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <vector>

#include "proto/common/text.h"

namespace gpubench::importers {
namespace {

using Words = std::vector<std::string>;

// Each vocabulary is a pattern for whole words in lower case.
struct Vocabulary {
  const RE2 time{"time|times|timing|latency|lat|duration|runtime|elapsed|walltime"};
  const RE2 rate{"throughput|bandwidth|bw|perf|performance|speed"};
  const RE2 memory{"mem|memory|peak|alloc|allocated|reserved|rss|vram"};
  const RE2 cost{"cycles|instructions"};
  const RE2 other_measurement{
      "%|pct|percent|ratio|error|err|diff|rmse|mse|mae|occupancy|util|utilization|efficiency|mfu|"
      "intensity|registers|regs|spills|misses|power|energy|temp|temperature|clock|mhz|ghz|score|"
      "loss|checksum"};
  const RE2 parameter{
      "sizes?|shape|batch|bs|seq|seqlen|len|length|dims?|heads?|nheads|headdim|rows?|cols?|columns|"
      "width|height|depth|channels|elements|elems|numel|nnzs?|tokens|hidden|vocab|ctx|layers|bits|"
      "threads|blocks?|grid|tile|warps|stages|stride|pad|padding|groups?|steps|causal|workers|gpus|"
      "nodes|experts|topk|window"};
  const RE2 fractional_parameter{"sparsity|density|dropout|alpha|beta|scale"};
  const RE2 count{
      "(?:(?:n|num) )?(?:iterations|iters|runs|reps|repeats|repetitions|samples|trials|rounds|"
      "count|calls|instances)"};
  const RE2 repetition{
      "(?:run|trial|rep|repeat|repetition|iter|iteration|sample|round)(?: (?:id|idx|index|no))?|"
      "index|idx|unnamed 0"};
  const RE2 date{"(?:.* )?(?:timestamp|datetime|date)(?: .*)?"};
  const RE2 status{
      "(?:.* )?(?:status|correct|correctness|passed|valid|verified|verification|validation|"
      "matches|match|allclose|success|ok|disposition|failed|skipped|oom|(?:exit|return) ?code)"};
  const RE2 check{"(?:.* )?(?:pass|accuracy|result|correct|matches|allclose)(?: .*)?|check"};
  const RE2 circumstance{
      "id|seed|host|hostname|(?:device|gpu) (?:id|idx|index)|warmups?(?: .*)?|"
      "(?:.* )?(?:version|driver|path)"};
  const RE2 note{
      "pid|log|(?:.* )?(?:notes?|comments?|remarks?|message|msg|reason|commit|sha|hash|"
      "throttled|winner|bottleneck|best (?:config|variant|kernel))"};
  const std::array<RE2, 5> statistics{"mean|avg|average", "median|med|p50",
                                      "min|minimum|best|fastest",
                                      R"(max|maximum|worst|[pq]\d+|iqr|ci\d*|cv|var|variance|mad|)"
                                      "stderr|sem|noise|jitter",
                                      "std|stddev|stdev|sd|sigma|deviation"};
};

const Vocabulary& TheVocabulary() {
  static const Vocabulary kVocabulary;
  return kVocabulary;
}

// A unit stays one word, however it is spelled: "GB_s" and "gb per sec" become "GB/s".
Words WordsOf(std::string title) {
  static const std::array<std::pair<RE2, const char*>, 8> kRules = {{
      {R"([\s_\-,()\[\]]+|[.:]+(?: |$)|\.)", " "},
      {"%", " % "},
      {R"((?i)(?: per |/)(?:op|it|iter|iteration|call|step|launch)\b)", ""},
      {R"((?i) per (?:s|sec|second)\b)", "/s"},
      {R"((?i)\b([kmgt]i?b|[kmgt]?flops?) (?:s|sec)\b)", R"(\1/s)"},
      {R"((?i)\b([gt]i?b)s\b)", R"(\1/s)"},
      {R"((?i)(time|latency)/)", R"(\1 )"},
      {R"((?i)\b(?:std|standard) dev(?:iation)?\b)", "stddev"},
  }};
  static const RE2 kHump("([a-z]{3})([A-Z])");
  RE2::GlobalReplace(&title, kHump, R"(\1 \2)");
  for (const auto& [pattern, replacement] : kRules)
    RE2::GlobalReplace(&title, pattern, replacement);
  return Split(title, ' ');
}

std::optional<Unit> UnitInWord(const Words& words, std::size_t place, bool has_fractions) {
  if (CouldBeBitsOrBytes(words[place])) return Unit{words[place], 1, v1::BETTER_HIGHER};
  const std::string word = Lower(words[place]);
  const bool is_seconds =
      place > 0 && place + 1 == words.size() &&
      (has_fractions || RE2::FullMatch(Lower(words[place - 1]), TheVocabulary().time));
  if (word == "b" || word == "ops" || word.ends_with("hz") || (word == "s" && !is_seconds) ||
      (word == "flops" && !has_fractions) || !IsKnownUnit(word))
    return std::nullopt;
  return UnitOf(word);
}

bool HasWord(const Words& words, const RE2& pattern) {
  return std::ranges::any_of(
      words, [&](const auto& word) { return RE2::FullMatch(Lower(word), pattern); });
}

// A word that says no more than a unit would.
bool IsFiller(const std::string& word) {
  return HasWord({word}, TheVocabulary().time) || HasWord({word}, TheVocabulary().rate) ||
         word == "in";
}

// Sets the topic, and the direction where the unit has none.
void Classify(const Words& words, bool has_fractions, Heading& heading) {
  static const RE2 kSpeedup("speedup");
  static const RE2 kAccuracy("accuracy");
  static const RE2 kWork("[kmgt]?flops?");
  const Vocabulary& known = TheVocabulary();
  const std::string phrase = Lower(Join(words, " "));
  const auto measures = [&](v1::Better better) {
    heading.topic = Topic::kMeasurement;
    heading.unit.better = better;
  };
  heading.could_be_check = RE2::FullMatch(phrase, known.check);
  if (heading.unit.better != v1::BETTER_NONE) return measures(heading.unit.better);
  if (HasWord(words, kSpeedup)) {
    heading.unit.name = "x";
    return measures(v1::BETTER_HIGHER);
  }
  for (const auto& [pattern, topic] : {std::pair{&known.count, Topic::kCount},
                                       {&known.repetition, Topic::kRepetition},
                                       {&known.status, Topic::kStatus},
                                       {&known.date, Topic::kDate},
                                       {&known.circumstance, Topic::kCircumstance},
                                       {&known.note, Topic::kNote}}) {
    // Above fractions, "host" and "log" are variants.
    const bool fits_cells = !has_fractions || topic == Topic::kDate ||
                            phrase.ends_with("version") || phrase.ends_with("driver");
    if (!fits_cells || !RE2::FullMatch(phrase, *pattern)) continue;
    heading.topic = topic;
    return;
  }
  if (HasWord(words, known.other_measurement) || HasWord(words, kWork))
    return measures(v1::BETTER_NONE);
  if (HasWord(words, known.memory) && !HasWord(words, known.rate))
    return measures(v1::BETTER_LOWER);
  const bool says_parameter =
      has_fractions ? HasWord(words, known.fractional_parameter) && !HasWord(words, known.time)
                    : HasWord(words, known.parameter) || HasWord(words, known.fractional_parameter);
  // "batch_time" is a time, but "time_steps" is not.
  const bool ends_as_measurement = !words.empty() && (HasWord({words.back()}, known.time) ||
                                                      HasWord({words.back()}, known.rate));
  if (says_parameter && !ends_as_measurement) {
    heading.topic = Topic::kParameter;
  } else if (HasWord(words, known.time) || HasWord(words, known.cost)) {
    heading.says_time = !HasWord(words, known.cost);
    measures(v1::BETTER_LOWER);
  } else if (HasWord(words, known.rate) || HasWord(words, kAccuracy)) {
    measures(v1::BETTER_HIGHER);
  }
}

}  // namespace

Title TitleOf(const std::string& cell) {
  static const RE2 kBracketed(R"((?s)(.*?)\s*[(\[]([^()\[\]]+)[)\]])");
  std::string name;
  std::string unit;
  // "Triton (fp8)" is all name.
  if (RE2::FullMatch(cell, kBracketed, &name, &unit) && IsKnownUnit(unit))
    return {name, UnitOf(unit)};
  return {cell};
}

Heading HeadingOf(const std::string& title, bool has_fractions) {
  // perf_report puts the label of its y axis into the brackets.
  static const RE2 kNested(R"((?s)(.+?)\s*\(([^()]*\([^()]+\))\))");
  const Vocabulary& known = TheVocabulary();
  Title bracketed = TitleOf(title);
  if (std::string name, label; RE2::FullMatch(title, kNested, &name, &label)) {
    if (const Unit unit = TitleOf(label).unit; !unit.name.empty()) bracketed = {name, unit};
  }
  Heading heading{.unit = bracketed.unit};
  const Words words = WordsOf(bracketed.name);
  Words subject;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = Lower(words[i]);
    const auto* statistic = std::ranges::find_if(
        known.statistics, [&](const RE2& pattern) { return RE2::FullMatch(word, pattern); });
    const auto unit =
        heading.unit.name.empty() ? UnitInWord(words, i, has_fractions) : std::nullopt;
    // As in "max_pool".
    const bool qualifies_next = (word == "min" || word == "max") && i + 1 < words.size() &&
                                !IsFiller(words[i + 1]) && !UnitInWord(words, i + 1, has_fractions);
    if (unit) {
      heading.unit = *unit;
    } else if (statistic != known.statistics.end() && !qualifies_next) {
      heading.statistic = static_cast<Statistic>(1 + statistic - known.statistics.begin());
    } else if (!IsFiller(word)) {
      subject.push_back(words[i]);
    }
  }
  Classify(words, has_fractions, heading);
  heading.names_variant = !bracketed.unit.name.empty() && subject.size() == words.size() &&
                          !words.empty() &&
                          (heading.unit.name != "B" || heading.topic == Topic::kUnknown);
  heading.subject = heading.names_variant ? bracketed.name : Join(subject, "_");
  if (heading.topic != Topic::kUnknown) return heading;
  // So many bytes, with no word for memory, are more likely an input's.
  if (heading.unit.name == "B" && !heading.names_variant) heading.topic = Topic::kParameter;
  if (heading.names_variant || (heading.statistic != Statistic::kNone && heading.subject.empty()))
    heading.topic = Topic::kMeasurement;
  if (words.size() == 1 && words[0].size() == 1 && Lower(words[0]) != "a" && !has_fractions)
    heading.topic = Topic::kParameter;
  return heading;
}

}  // namespace gpubench::importers

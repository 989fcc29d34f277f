#include "server/analysis/terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/analysis/verdict.h"

namespace gpubench::analysis {
namespace {

template <typename Item>
const Item* FindNamed(const google::protobuf::RepeatedPtrField<Item>& items,
                      const std::string& name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

bool HasOtherReference(const v1::CaseResult& result) {
  return !result.reference().empty() && result.reference() != result.name();
}

bool AreIdentical(const v1::OutputSummary& one, const v1::OutputSummary& other) {
  return one.mean() == other.mean() && one.root_mean_square() == other.root_mean_square() &&
         one.min() == other.min() && one.max() == other.max();
}

class Comparison {
 public:
  Comparison(const v1::CaseResult& baseline, const v1::CaseResult& current, const Pairing& pairing,
             v1::CaseDiff& diff)
      : baseline_(baseline), current_(current), pairing_(pairing), diff_(diff) {}

  void CompareTerms() {
    if (!baseline_.terms().empty() && !current_.terms().empty()) {
      for (const v1::Term& term : baseline_.terms()) CompareTerm(term.name());
      for (const v1::Term& term : current_.terms()) {
        if (FindNamed(baseline_.terms(), term.name()) == nullptr) CompareTerm(term.name());
      }
    }
    CompareReferences();
    CompareTiming();
    CompareGatingMetrics();
  }

  // The terms that are known without running either side.
  void CompareArgs() {
    for (const v1::Term& term : baseline_.terms()) {
      if (term.name().starts_with("args.")) CompareTerm(term.name());
    }
  }

  // After CompareTerms(). Other terms explain other outputs, and have been reported.
  void CompareOutputs() {
    const bool was_warned =
        std::ranges::count(current_.warnings(), v1::Warning::KIND_OUTPUTS_DIFFER,
                           &v1::Warning::kind) > 0;
    const bool is_vouched_for =
        HasOtherReference(current_) && HasSameReference() && !current_.reference_differs();
    // In a stored diff, the warning is about the run's own baseline, which may be another.
    diff_.set_outputs_changed(was_warned && !is_vouched_for &&
                              (pairing_.paired || !HaveIdenticalOutputs()));
    if (diff_.outputs_changed() && current_.reference_differs()) {
      Warn(diff_, v1::Warning::KIND_OUTPUTS_DIFFER,
           fmt::format("Its reference {} does not vouch for that, since the baseline has no "
                       "reference with the same outputs.",
                       VariantOfName(current_.reference())));
    }
    if (!pairing_.paired && pairing_.same_inputs && diff_.terms().empty() &&
        !diff_.outputs_changed())
      CompareSummaries();
  }

 private:
  void Change(const std::string& name, const std::string& before, const std::string& now,
              std::string_view advice = "") {
    if (FindNamed(diff_.terms(), name) != nullptr) return;
    v1::TermChange& change = *diff_.add_terms();
    change.set_name(name);
    change.set_baseline(before);
    change.set_current(now);
    Warn(diff_, v1::Warning::KIND_TERMS,
         fmt::format("Its terms changed: {} was {}, and is {} now.{}", name, before, now, advice));
  }

  void Mention(const std::string& name, const std::string& before, const std::string& now,
               std::string_view why) {
    Warn(diff_, v1::Warning::KIND_TERMS,
         fmt::format("Its {} was {}, and is {} now. {}", name, before, now, why));
  }

  void CompareTerm(const std::string& name) {
    const v1::Term* before = FindNamed(baseline_.terms(), name);
    const v1::Term* now = FindNamed(current_.terms(), name);
    if (before == nullptr || now == nullptr) {
      // The keys of an arg come and go with the arg, and a new signal takes nothing away.
      if (std::ranges::count(name, '.') > 1 || name == "tolerance" ||
          (before == nullptr && name.starts_with("signals.")))
        return;
      return Change(name, before != nullptr ? before->value() : "absent",
                    now != nullptr ? now->value() : "absent");
    }
    if (before->digest() == now->digest() &&
        (!now->digest().empty() || before->value() == now->value()))
      return;
    if (before->value() == now->value()) {
      return Change(name, fmt::format("{} ({:.8})", before->value(), before->digest()),
                    fmt::format("{} ({:.8})", now->value(), now->digest()));
    }
    const bool is_tolerance =
        name == "tolerance" || (std::ranges::count(name, '.') > 1 && name.ends_with(".tolerance"));
    if (!is_tolerance) return Change(name, before->value(), now->value());
    if (FitsBaselineTolerance())
      return Mention(name, before->value(), now->value(), "It passes under either.");
    Change(name, before->value(), now->value(),
           pairing_.paired ? "" : " `gpubench diff --remeasure` shows whether it needs that.");
  }

  bool FitsBaselineTolerance() const {
    if (pairing_.paired) return current_.fits_baseline_tolerance();
    // A default atol follows the outputs' size, and so wavers with them.
    constexpr double kSlack = 1.01;
    const auto fits = [&](const v1::OutputSummary& now) {
      const v1::OutputSummary* before = FindNamed(baseline_.outputs(), now.name());
      return before != nullptr &&
             (AreIdentical(*before, now) ||
              (now.rtol() <= before->rtol() && now.atol() <= kSlack * before->atol()));
    };
    return !current_.outputs().empty() && std::ranges::all_of(current_.outputs(), fits);
  }

  bool HasSameReference() const {
    if (VariantOfName(baseline_.reference()) == VariantOfName(current_.reference())) return true;
    return pairing_.baseline_names != nullptr &&
           pairing_.baseline_names->contains(current_.reference()) &&
           pairing_.baseline_names->at(current_.reference()) == baseline_.reference();
  }

  void CompareReferences() {
    if (HasSameReference()) return;
    const auto name_of = [](const v1::CaseResult& result) {
      return result.reference().empty() ? "none" : VariantOfName(result.reference());
    };
    if (baseline_.reference().empty())
      return Mention("reference", "none", name_of(current_), "That only adds a check.");
    Change("reference", name_of(baseline_), name_of(current_));
  }

  // A metric that has lost its finite value is reported as a regression.
  bool HasLostValue() const {
    return std::ranges::count(current_.warnings(), v1::Warning::KIND_SIGNAL, &v1::Warning::kind) >
           0;
  }

  void CompareGatingMetrics() {
    for (const v1::Metric& before : baseline_.metrics()) {
      const std::string& name = before.name();
      if (!Gates(before) || before.kind() == v1::METRIC_KIND_COMPILE_TIME) continue;
      const v1::Metric* now = FindMetric(current_, name);
      if (now != nullptr && now->better() != before.better())
        Change("better." + name, Word(before.better()), Word(now->better()));
      const bool is_reported =
          name == "time" || FindNamed(diff_.terms(), "signals." + name) != nullptr;
      if (now == nullptr && !is_reported && !HasLostValue())
        Change("metrics." + name, "measured", "absent");
    }
  }

  // Also for results that have no terms, and for a run that only checks beside one that measures.
  void CompareTiming() {
    const auto is_timed = [](const v1::CaseResult& result) {
      return FindMetric(result, "time") != nullptr;
    };
    if (is_timed(baseline_) != is_timed(current_) && !HasLostValue())
      Change("timed", fmt::to_string(is_timed(baseline_)), fmt::to_string(is_timed(current_)));
    if (baseline_.timer() != current_.timer() && baseline_.timer() != v1::TIMER_UNSPECIFIED &&
        current_.timer() != v1::TIMER_UNSPECIFIED)
      Change("timer", Word(baseline_.timer()), Word(current_.timer()));
  }

  bool HaveIdenticalOutputs() const {
    return !current_.outputs().empty() &&
           std::ranges::equal(baseline_.outputs(), current_.outputs(), AreIdentical);
  }

  // Outputs whose elements all agree within a tolerance have summaries that do so too. If a
  // reference passed both, they may be twice as far apart; any further, and the reference has
  // changed too.
  void CompareSummaries() {
    const double tolerances = HasOtherReference(baseline_) && HasOtherReference(current_) ? 2 : 1;
    for (const v1::OutputSummary& before : baseline_.outputs()) {
      const v1::OutputSummary* now = FindNamed(current_.outputs(), before.name());
      if (now == nullptr) continue;
      const double typical = before.root_mean_square();
      for (const auto& [what, then, today, size] :
           {std::tuple("mean", before.mean(), now->mean(), typical),
            std::tuple("root mean square", typical, now->root_mean_square(), typical),
            std::tuple("least value", before.min(), now->min(), std::abs(before.min())),
            std::tuple("largest value", before.max(), now->max(), std::abs(before.max()))}) {
        // Sums are rounded, and devices add in different orders.
        constexpr double kRounding = 1e-9;
        const double allowed = tolerances * (before.atol() + (before.rtol() + kRounding) * size);
        if (!(std::abs(today - then) > allowed)) continue;
        diff_.set_outputs_changed(true);
        return Warn(diff_, v1::Warning::KIND_OUTPUTS_DIFFER,
                    fmt::format("The two sides compute different things: the {} of {} was {:.9g}, "
                                "and is {:.9g} now.",
                                what, before.name(), then, today));
      }
    }
  }

  const v1::CaseResult& baseline_;
  const v1::CaseResult& current_;
  const Pairing& pairing_;
  v1::CaseDiff& diff_;
};

}  // namespace

void CompareTermsAndOutputs(const v1::CaseResult& baseline, const v1::CaseResult& current,
                            const Pairing& pairing, v1::CaseDiff& diff) {
  Comparison comparison(baseline, current, pairing, diff);
  comparison.CompareTerms();
  comparison.CompareOutputs();
}

void CompareArgs(const v1::CaseResult& baseline, const v1::CaseResult& current,
                 v1::CaseDiff& diff) {
  Comparison(baseline, current, {.paired = true}, diff).CompareArgs();
}

std::string VariantOfName(const std::string& name) {
  const std::size_t start = name.find('/') + 1;
  return name.substr(start, name.find('/', start) - start);
}

}  // namespace gpubench::analysis

#include "proto/common/searches.h"

#include <fmt/format.h>

#include "proto/common/quantity.h"
#include "proto/common/text.h"

namespace gpubench {

std::string SearchName(const v1::Search& search) {
  return Join({search.kernel() + "/" + search.variant(), search.shape()}, " at ");
}

std::string DescribeSearch(const v1::Search& search) {
  if (!search.has_winner()) {
    if (search.ended()) return "No tuning works, so there is no winner.";
    if (!search.has_best_value()) return "No tuning has worked so far.";
    return fmt::format("Best so far: {}, with {}. That is not confirmed.", search.best_tuning(),
                       Quantity(search.best_value(), search.unit()));
  }
  const v1::Winner& winner = search.winner();
  std::vector<std::string> ties;
  for (const v1::Finalist& finalist : winner.finalists()) {
    if (finalist.ties() && finalist.tuning() != winner.tuning()) ties.push_back(finalist.tuning());
  }
  const std::string gain =
      winner.has_gain()
          ? fmt::format("Its gain on the incumbent, {}, is {}.", winner.incumbent(),
                        Join({Change(winner.gain()), Margin(winner.gain_interval())}, " "))
      : winner.incumbent() == winner.tuning()
          ? "That is the incumbent, which none is proved to beat."
          : "";
  return Join({"Winner: " + winner.tuning() + ".", gain,
               ties.empty() ? "" : "It ties with " + Join(ties, " and with ") + "."},
              " ");
}

}  // namespace gpubench

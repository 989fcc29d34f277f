#include "proto/common/quantity.h"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>

#include "proto/common/text.h"

namespace gpubench {
namespace {

// The bounds lie just under powers of ten, so that 99.97 gives "100" and not "100.0".
std::string ThreeDigits(double value) {
  const double size = std::abs(value);
  if (size < 0.09995) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, (size < 99.95) + (size < 9.995) + (size < 0.9995));
}

// `value` is in the first of `units`, and each of them is `step` times the one before.
std::string Scaled(double value, double step, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  const bool whole_bytes = step == 1024 && value == std::round(value);
  return fmt::format("{} {}", whole_bytes ? fmt::format("{:.0f}", value) : ThreeDigits(value),
                     *unit);
}

}  // namespace

std::string Quantity(double value, std::string_view unit) {
  if (unit == "s") return Scaled(value * 1e9, 1000, {"ns", "µs", "ms", "s"});
  if (unit == "B") return Scaled(value, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
  if (unit == "B/s") return Scaled(value, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
  if (unit == "FLOP/s") {
    return Scaled(value, 1000, {"FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"});
  }
  if (unit == "x") return fmt::format("{:.{}f}x", value, std::abs(value) < 99.995 ? 2 : 0);
  if (unit == "fraction") return fmt::format("{:.1f}%", 100 * value);
  if (unit == "tolerance") return fmt::format("{:.1f}% of tolerance", 100 * value);
  const bool whole = value == std::round(value) && std::abs(value) < 1e16;
  return Join(
      {whole ? fmt::format("{:.0f}", value) : fmt::format("{:.5g}", value), std::string(unit)},
      " ");
}

std::string SignedQuantity(double value, std::string_view unit) {
  return (value > 0 ? "+" : "") + Quantity(value, unit);
}

std::string Change(double fraction) {
  const double percent = 100 * fraction;
  if (percent == 0) return "0.0%";
  if (std::abs(percent) < 0.05) return fmt::format("{:+.1g}%", percent);
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) < 999.95 ? 1 : 0);
}

std::string Margin(const v1::Interval& interval, double scale) {
  if (scale == 0 || interval.high() <= interval.low()) return "";
  const double percent = 50 * (interval.high() - interval.low()) / std::abs(scale);
  // Rounding down would claim a precision that was not reached; the factor forgives the last bits.
  const double tenths = std::ceil(10 * percent * (1 - 1e-9));
  if (tenths < 100) return fmt::format("±{:.1f}%", tenths / 10);
  return fmt::format("±{:.0f}%", std::ceil(tenths / 10));
}

}  // namespace gpubench

// Numbers as people like to read them.
#pragma once

#include <string>
#include <string_view>

#include "gpubench/v1/result.pb.h"

namespace gpubench {

// A value in base units, to three digits and with a fitting prefix: "12.4 µs", "1.98 TB/s",
// "48 KiB", "2.10x", "83.0%". A unit of the suite's own is kept, and so is every digit of a whole
// number, since it may be a count.
std::string Quantity(double value, std::string_view unit);

// Likewise, with a sign unless it is zero.
std::string SignedQuantity(double value, std::string_view unit);

// A fraction as "+2.0%". A change too small for that gets the digits that show it.
std::string Change(double fraction);

// Half the interval's width in percent of `scale`, rounded up: "±0.2%". Empty if it has no width,
// or `scale` is zero.
std::string Margin(const v1::Interval& interval, double scale = 1);

}  // namespace gpubench

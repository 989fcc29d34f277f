// The labels that gpubench gives to runs by itself.
#pragma once

namespace gpubench {

// Of a step of `gpubench bisect`, with the value "GOOD..BAD". Such a run is no part of any history.
inline constexpr const char* kBisectLabel = "gpubench.bisect";

}  // namespace gpubench

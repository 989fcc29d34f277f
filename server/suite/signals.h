// A suite's signal, made concrete at one point.
#pragma once

#include "server/suite/scope.h"
#include "server/suite/suite.h"

namespace gpubench::suite {

// The result needs neither `spec` nor `scope` to live on.
Signal MakeSignal(const SignalSpec& spec, const Scope& scope);

}  // namespace gpubench::suite

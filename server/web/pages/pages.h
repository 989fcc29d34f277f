// The pages. Each reads through the same queries that the gRPC calls use, and throws as they
// do. A visit must outlive its page.
#pragma once

#include <string>

#include "server/web/page.h"
#include "server/web/visit.h"

namespace gpubench::web {

Page PoolPage(const Visit& visit);
Page RunsPage(const Visit& visit);
// `ref` is as in v1::RunRef.
Page RunPage(const Visit& visit, const std::string& ref);
Page DiffPage(const Visit& visit, const std::string& ref);
Page HistoryPage(const Visit& visit);

}  // namespace gpubench::web

// One request for a page: who asks, for what, and where its links lead.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "server/admin/status.h"
#include "server/query/queries.h"

namespace gpubench::web {

// A URL's query. An empty value counts as none.
using Query = std::map<std::string, std::string>;

// What a URL says below the site's root.
struct Route {
  // "/runs/12/diff".
  std::string path;
  Query query = {};

  std::string Text() const;
};

struct Visit {
  query::Queries& queries;
  const admin::StatusReader& status;
  const access::Caller& caller;
  Route route;
  // What comes before each path. Unset in a report, which has no links and so no further pages.
  std::optional<std::string> root;

  bool is_report() const { return !root; }

  // Empty if the query lacks it.
  std::string Get(const std::string& name) const;
  // Throws an Error with kInvalidArgument if it is there and no such number.
  std::uint32_t Whole(const std::string& name, std::uint32_t by_default) const;

  // Both are empty in a report.
  std::string Link(const Route& to) const { return root ? *root + to.Text() : ""; }
  // To the first page of this view, with these values in place of its own.
  std::string LinkWith(Query changes) const;
};

Route RunRoute(std::int64_t id);
Route DiffRoute(std::int64_t id, Query query = {});
Route HistoryRoute(const v1::Run& run, const std::string& case_name, const std::string& metric,
                   v1::Timer timer);

// For a view of the run that has this id.
Route RouteOf(const v1::View& view, std::int64_t id);

}  // namespace gpubench::web

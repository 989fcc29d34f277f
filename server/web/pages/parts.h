// What several pages have.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/web/page.h"
#include "server/web/visit.h"

namespace gpubench::web {

// For templates/time.html.
Object TimeOf(const google::protobuf::Timestamp& time);

// For templates/word.html: a verdict, status or state, with a sign that tells it without colour.
Object Badge(const std::string& word);

// For templates/run_table.html.
Object RunRow(const Visit& visit, const v1::Run& run);

// Each as {text}.
template <typename Texts>
List TextsOf(const Texts& texts) {
  List list;
  for (const std::string& text : texts) list.emplace_back(Object{{"text", text}});
  return list;
}

// For templates/choices.html: a link for each value of one of the query's names.
Object Choices(const Visit& visit, const std::string& name, const std::vector<std::string>& values,
               const std::string& chosen);

// Hidden fields for a form, which keep the rest of the query.
List KeptFields(const Visit& visit, const std::vector<std::string>& but);

// Whether the name has every word of the query's `find`, in any letter case.
std::function<bool(const std::string&)> NameFilter(const Visit& visit);

// Numbers the warnings of a table's rows, so that each text stands once.
class Footnotes {
 public:
  // Each as {number, text}.
  List Add(const google::protobuf::RepeatedPtrField<v1::Warning>& warnings,
           const std::string& message = "");
  // For templates/footnotes.html.
  void ForEach(const std::function<void(const Data&)>& take) const;

 private:
  Object Add(const std::string& text);

  std::map<std::string, std::size_t> numbers_;
  // The keys of `numbers_`, by their numbers.
  std::vector<const std::string*> texts_;
};

// The part of a long list that this page shows. A report has all of it.
struct Slice {
  Slice(const Visit& visit, std::size_t count);

  // `row` for each index, in tables that are short enough for a browser to lay out only those in
  // view; and the values of templates/pager.html and templates/footnotes.html. `row` is kept, and
  // called while the page is written.
  void Fill(Object& values, std::function<Object(std::size_t, Footnotes&)> row) const;

  std::size_t begin = 0;
  std::size_t end = 0;
  Object pager;
};

// One case of a run, with its log and samples. Empty if that side does not have it.
std::optional<v1::CaseResult> WholeCase(const Visit& visit, std::int64_t run_id, v1::Side side,
                                        const std::string& name);

// The cases that have failed. One mistake in a source fails all of its cases alike.
class Failures {
 public:
  void Add(const std::string& name, const std::string& message);

  // For templates/failures.html: each message once, with its cases and the log of the first.
  Object Describe(const Visit& visit, std::int64_t run_id, v1::Side side) const;

 private:
  struct Alike {
    std::string message;
    // The first few.
    std::vector<std::string> names = {};
    std::size_t count = 0;
  };

  std::vector<Alike> shown_;
  std::size_t count_ = 0;
};

}  // namespace gpubench::web

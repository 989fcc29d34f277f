#include "server/execution/python_suites.h"

#include <algorithm>

#include "proto/common/digest.h"
#include "proto/common/suite_header.h"
#include "proto/common/words.h"
#include "server/suite/description.h"

namespace gpubench::execution {

void PythonSuites::Describe(v1::Sources& sources, v1::Side side, const suite::Target& target,
                            const std::string& user, const std::string& project) const {
  const std::vector<std::string> paths(sources.suites().begin(), sources.suites().end());
  for (const std::string& path : paths) {
    const std::string own_path = suite::DescriptionPath(path);
    if (!IsPythonSuite(path) || std::ranges::count(sources.files(), own_path, &v1::File::path) > 0)
      continue;
    const build::Tree cache = builds_.TakePythonCache(user, project);
    wire::PythonRequest request = suite::DescribeRequestFor(path, sources, store_.reader(), target);
    request.set_cache(cache.folder);
    request.set_side(Word(side));
    const std::string description = suite::WholeDescription(
        path, sources, store_.reader(), builds_.Describe(std::move(request), user));
    v1::File& file = *sources.add_files();
    file.set_path(own_path);
    file.set_digest(Digest(description));
    store_.Put({{file.digest(), description}});
    sources = store_.Checked(sources);
  }
}

}  // namespace gpubench::execution

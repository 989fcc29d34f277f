// The REFs that name a commit of the local repository, and no run.
#pragma once

#include <filesystem>
#include <string>

namespace gpubench::client {

// Whether `ref` is "git:REV" or "merge-base:REV".
bool IsRevision(const std::string& ref);

// The commit that such a REF names in the repository around `folder`. A name that the clone has
// only as origin/REV means that. Throws an Error with kNotFound if there is no such commit or, in a
// shallow clone, which may only lack it, with kFailedPrecondition and the command that fetches it.
std::string ResolveRevision(const std::filesystem::path& folder, const std::string& ref);

}  // namespace gpubench::client

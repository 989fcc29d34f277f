#include "server/build/trees.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "proto/digest.h"
#include "proto/error.h"

namespace gpubench::build {

Tree Trees::Take(const std::string& key) const {
  for (int copy = 0;; ++copy) {
    // All paths have one length, since a program's own path shifts what lies on its stack.
    Tree tree{root_ / Digest(fmt::format("{} {}", copy, key)).substr(0, 32)};
    std::filesystem::create_directories(tree.folder);
    tree.lock = Fd(::open(tree.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (tree.lock && ::flock(tree.lock.get(), LOCK_EX | LOCK_NB) == 0) return tree;
    if (errno != EWOULDBLOCK) throw SystemError("Cannot lock " + tree.folder.string());
  }
}

}  // namespace gpubench::build

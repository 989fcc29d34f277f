#include "server/records/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

namespace gpubench::records {

namespace fs = std::filesystem;

// Leads back to the link, since a copy of a data folder has a link to the original's scratch.
constexpr const char* kOwner = "owner";

Scratch::Scratch(fs::path link) : link_(std::move(link)) {
  std::error_code none;
  const fs::path left = fs::read_symlink(link_, none);
  struct stat status{};
  // After a reboot, the name may be another user's.
  if (::lstat(left.c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
      fs::read_symlink(left / kOwner, none) == link_) {
    fs::remove_all(left, none);
  }
  fs::remove(link_);
  fs::create_symlink(link_, path() / kOwner);
  fs::create_directory_symlink(path(), link_);
}

Scratch::~Scratch() { ::unlink(link_.c_str()); }

}  // namespace gpubench::records

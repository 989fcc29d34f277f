#include "server/ingest/spool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "proto/common/error.h"

namespace gpubench::ingest {

Spool::Spool(const std::filesystem::path& folder) {
  std::string name = folder / "spool-XXXXXX";
  fd_ = Fd(::mkostemp(name.data(), O_CLOEXEC));
  if (!fd_) throw SystemError("The daemon cannot create " + name);
  ::unlink(name.c_str());
}

Spool::~Spool() {
  if (mapped_ != nullptr) ::munmap(mapped_, size_);
}

void Spool::Append(std::string_view bytes) {
  try {
    WriteAll(fd_.get(), bytes);
  } catch (const Error& error) {
    throw Error(Code::kResourceExhausted,
                "The daemon's temporary folder does not take the file. {}.", error.what());
  }
  size_ += bytes.size();
}

std::string_view Spool::Content() {
  if (mapped_ == nullptr && size_ > 0) {
    void* start = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fd_.get(), 0);
    if (start == MAP_FAILED) throw SystemError("The daemon cannot map the file");
    mapped_ = start;
  }
  return {static_cast<const char*>(mapped_), size_};
}

}  // namespace gpubench::ingest

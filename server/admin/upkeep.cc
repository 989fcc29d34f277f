#include "server/admin/upkeep.h"

#include <spdlog/spdlog.h>

#include <fstream>

#include "server/records/paging.h"
#include "server/records/request_checks.h"
#include "storage/drains.h"

namespace gpubench::admin {
namespace {

// In the data folder, since a temporary one may be far smaller than the database.
constexpr const char* kBackups = "partial-backups";

std::string KeyOf(const v1::Device& device) {
  return device.uuid().empty() ? device.id() : device.uuid();
}

}  // namespace

Upkeep::Upkeep(storage::Database& db, pool::Pool& pool, const records::DataFolder& data)
    : db_(db), pool_(pool), data_(data) {
  std::filesystem::remove_all(data_.path() / kBackups);
  const auto drains = storage::FindDrains(db_);
  for (const v1::Device& device : pool_.description().devices()) {
    if (drains.contains(KeyOf(device))) pool_.Drain(device.id(), drains.at(KeyOf(device)));
  }
}

v1::DrainDeviceResponse Upkeep::DrainDevice(const access::Caller& caller,
                                            const v1::DrainDeviceRequest& request) {
  records::CheckLength("reason", request.reason());
  storage::PutDrain(db_, KeyOf(pool_.DeviceOf(request.device())), request.reason());
  pool_.Drain(request.device(), request.reason());
  spdlog::info("user={:?} device={} drained", caller.name(), request.device());
  v1::DrainDeviceResponse response;
  for (const v1::DeviceStatus& status : pool_.Status()) {
    if (status.device().id() == request.device()) response.set_run_id(status.run_id());
  }
  return response;
}

void Upkeep::ResumeDevice(const access::Caller& caller, const v1::ResumeDeviceRequest& request) {
  storage::PutDrain(db_, KeyOf(pool_.DeviceOf(request.device())), std::nullopt);
  pool_.Resume(request.device());
  spdlog::info("user={:?} device={} resumed", caller.name(), request.device());
}

void Upkeep::ReadBackup(const access::Caller& caller,
                        const std::function<void(const v1::ReadBackupResponse&)>& send) {
  data_.RequireRoom(db_.Bytes());
  std::filesystem::create_directory(data_.path() / kBackups);
  const TempDir folder(data_.path() / kBackups);
  db_.CopyTo(folder.path() / records::kDatabaseFile);
  std::ifstream copy(folder.path() / records::kDatabaseFile, std::ios::binary);
  for (v1::ReadBackupResponse piece; !copy.eof(); send(piece)) {
    piece.mutable_data()->resize(records::kPageBytes);
    copy.read(piece.mutable_data()->data(), records::kPageBytes);
    if (!copy && !copy.eof()) throw SystemError("Cannot read the database's copy");
    piece.mutable_data()->resize(copy.gcount());
  }
  spdlog::info("user={:?} took a backup", caller.name());
}

}  // namespace gpubench::admin

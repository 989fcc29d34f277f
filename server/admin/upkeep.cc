#include "server/admin/upkeep.h"

#include <spdlog/spdlog.h>

#include <fstream>

#include "server/ingest/intake.h"
#include "server/records/paging.h"
#include "server/records/request_checks.h"
#include "storage/drains.h"

namespace gpubench::runs {
namespace {

// In the data folder, since a temporary one may be far smaller than the database.
constexpr const char* kBackups = "partial-backups";

std::string KeyOf(const v1::Device& device) {
  return device.uuid().empty() ? device.id() : device.uuid();
}

}  // namespace

void TakeOver(Context& context) {
  std::filesystem::remove_all(context.data / kBackups);
  const auto drains = storage::FindDrains(context.db);
  for (const v1::Device& device : context.pool.description().devices()) {
    if (drains.contains(KeyOf(device))) context.pool.Drain(device.id(), drains.at(KeyOf(device)));
  }
}

v1::DrainDeviceResponse DrainDevice(Context& context, const Caller& caller,
                                    const v1::DrainDeviceRequest& request) {
  CheckLength("reason", request.reason());
  storage::PutDrain(context.db, KeyOf(context.pool.DeviceOf(request.device())), request.reason());
  context.pool.Drain(request.device(), request.reason());
  spdlog::info("user={:?} device={} drained", caller.name(), request.device());
  v1::DrainDeviceResponse response;
  for (const v1::DeviceStatus& status : context.pool.Status()) {
    if (status.device().id() == request.device()) response.set_run_id(status.run_id());
  }
  return response;
}

void ResumeDevice(Context& context, const Caller& caller, const v1::ResumeDeviceRequest& request) {
  storage::PutDrain(context.db, KeyOf(context.pool.DeviceOf(request.device())), std::nullopt);
  context.pool.Resume(request.device());
  spdlog::info("user={:?} device={} resumed", caller.name(), request.device());
}

void ReadBackup(Context& context, const Caller& caller,
                const std::function<void(const v1::ReadBackupResponse&)>& send) {
  RequireRoom(context, context.db.Bytes());
  std::filesystem::create_directory(context.data / kBackups);
  const TempDir folder(context.data / kBackups);
  context.db.CopyTo(folder.path() / kDatabaseFile);
  std::ifstream copy(folder.path() / kDatabaseFile, std::ios::binary);
  for (v1::ReadBackupResponse piece; !copy.eof(); send(piece)) {
    piece.mutable_data()->resize(kPageBytes);
    copy.read(piece.mutable_data()->data(), kPageBytes);
    if (!copy && !copy.eof()) throw SystemError("Cannot read the database's copy");
    piece.mutable_data()->resize(copy.gcount());
  }
  spdlog::info("user={:?} took a backup", caller.name());
}

}  // namespace gpubench::runs

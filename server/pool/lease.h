// The sole use of one device, which is all that measuring knows of the pool.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "gpubench/v1/device.pb.h"
#include "proto/common/error.h"
#include "server/common/device_traits.h"
#include "server/pool/builders.h"
#include "server/pool/worker.h"

namespace gpubench::pool {

// The device has failed its probe, or has been taken away. Another lease may fare better.
class DeviceLost : public Error {
 public:
  DeviceLost(int retries, const std::string& message)
      : Error(Code::kInternal, "{}", message), retries_(retries) {}

  // How often that is worth trying for one group.
  int retries() const { return retries_; }

 private:
  int retries_;
};

// Destroying it gives the device back. Every method throws an Error with kCancelled once the run
// is cancelled, and DeviceLost if the device does not work.
class Lease {
 public:
  virtual ~Lease() = default;

  // The id under which the pool lists it.
  virtual const std::string& name() const = 0;

  // As its workers know it.
  virtual const v1::Device& device() const = 0;

  // Whether a foreign process held the device when the lease began.
  virtual bool occupied() const = 0;

  // Asks the worker that the call names, which is started if there is none. After one is lost, a
  // probe first shows that the device still works; that ends the worker without a name. On an
  // `exclusive_process` GPU, all other workers end first.
  virtual Outcome Ask(Call call) = 0;

  // The names of those that live. They may be from the run's last lease.
  virtual std::vector<std::string> Workers() const = 0;

  // Whether the worker of that name lives, and is a fork of a process that others are forked from.
  virtual bool IsFork(const std::string& /*name*/) const { return false; }

  // Makes the next call by that name go to a new process.
  virtual void EndWorker(const std::string& name) = 0;

  void EndWorkers() {
    for (const std::string& name : Workers()) EndWorker(name);
  }

  // Measured when first asked for, and then kept for the device and all its users. So that no
  // user's code has a say in it, that ends the lease's workers; and it must not happen inside
  // Quiet().
  virtual const v1::Calibration& Calibration() = 0;

  // Keeps builds from disturbing the device while the result lives. Null where they cannot.
  virtual std::unique_ptr<Builders::Pause> Quiet() = 0;
};

// As v1::Attachment, with the name of the worker that the caller's process is to be.
struct Attachment {
  std::string socket;
  std::string worker;
  // Whether that process may have been on the GPU before the run.
  bool is_live = false;
};

// A wish for any one of some devices.
struct LeaseRequest {
  std::int64_t run_id = 0;
  std::string user;
  std::vector<std::string> device_ids;
  std::stop_token stop;
  // Told the place in the queue, where 1 is next, and what is waited for. It is called on the
  // thread that waits, under no lock, and must not throw.
  std::function<void(std::uint32_t position, const std::string& reason)> on_wait;
  std::optional<Attachment> attachment = {};
};

// Where a run gets its leases. Thread-safe.
class LeaseSource {
 public:
  virtual ~LeaseSource() = default;

  // Waits for a device that has passed its probe, and that no foreign process keeps busy. A run
  // that asks again after each group thus takes turns with the others. Throws as Dispatcher::Take()
  // and a Lease's methods do.
  virtual std::unique_ptr<Lease> Acquire(const LeaseRequest& request) = 0;

  // Whether the device costs someone while it is leased or is about to be, and is slow to get back.
  // All of a run's builds then come first.
  virtual bool IsRented(const std::string& id) const = 0;

  // If all of these devices have failed, gives them another probe: a new run has nothing to lose.
  virtual void RetryFailedDevices(const std::vector<std::string>& device_ids) = 0;

  // Ends the workers that were kept for the run's next lease.
  virtual void Forget(std::int64_t run_id) = 0;
};

}  // namespace gpubench::pool

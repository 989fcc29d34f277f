// gpubenchd: its flags and its exit codes.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <thread>

#include "server/api/daemon.h"

namespace {

constexpr int kWrongInput = 2;
constexpr int kFailed = 3;
constexpr int kAlreadyRunning = 4;

int Fail(const std::exception& error, int code) {
  fmt::print(stderr, "gpubenchd: {}\n", error.what());
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  gpubench::api::DaemonOptions options{
      .build_jobs = std::clamp(std::thread::hardware_concurrency(), 1U, 16U)};
  std::string data;
  std::string idle_exit;
  CLI::App app("Builds, checks and times kernels for gpubench clients, and keeps the results.",
               "gpubenchd");
  app.set_version_flag("--version", "gpubenchd " GPUBENCH_VERSION);
  app.add_option("--data", data, "The folder for the database and the build cache")
      ->type_name("DIR")
      ->required();
  app.add_option("--listen", options.listen,
                 "127.0.0.1:PORT or unix:PATH (default: unix:DIR/gpubench.sock)")
      ->type_name("ADDRESS");
  app.add_option("--idle-exit", idle_exit, "Exit after this long with nothing to do, such as 10m")
      ->type_name("TIME");
  app.add_option("--build-jobs", options.build_jobs,
                 "Compilers at once (default: one a core, up to 16)")
      ->check(CLI::Range(1, 1024));
  app.footer("Example:\n  gpubenchd --data ~/gpubench-data --listen 127.0.0.1:7420");
  try {
    app.parse(argc, argv);
    options.data = data;
    if (!idle_exit.empty()) options.idle_exit = gpubench::ParseDuration(idle_exit);
    gpubench::api::RunDaemon(options);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongInput;
  } catch (const gpubench::api::AlreadyRunning& error) {
    return Fail(error, kAlreadyRunning);
  } catch (const gpubench::Error& error) {
    return Fail(error, error.code() == gpubench::Code::kInvalidArgument ? kWrongInput : kFailed);
  } catch (const std::exception& error) {
    return Fail(error, kFailed);
  }
}

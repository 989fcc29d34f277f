// gpubenchd: its flags and its exit codes.
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "proto/common/help.h"
#include "proto/common/holder.h"
#include "server/api/daemon.h"
#include "server/api/init.h"
#include "server/api/lock.h"

namespace gpubench::api {
namespace {

constexpr int kWrongInput = 2;
constexpr int kFailed = 3;

struct Flags {
  std::string data;
  std::string config;
  std::string listen;
  std::string address;
  std::string web;
  std::string idle_exit;
  unsigned build_jobs = 0;
  bool no_tls = false;
  bool no_sandbox = false;
};

// Returns the subcommand `init`.
CLI::App* Declare(CLI::App& app, Flags& flags) {
  app.formatter_fn(HelpOf);
  CLI::App* init = app.add_subcommand(
      "init",
      "Make a config, a TLS certificate and the first admin's token, and print a login line");
  app.set_version_flag("--version", "gpubenchd " GPUBENCH_VERSION);
  for (CLI::App* command : {&app, init}) {
    command->add_option("--data", flags.data, "The folder for the database and the build cache")
        ->type_name("DIR");
    command->add_option("--config", flags.config, "Default: DIR/gpubenchd.toml")->type_name("FILE");
  }
  init->add_option("--listen", flags.listen, "Default: 0.0.0.0:7420")->type_name("HOST:PORT");
  init->add_option("--address", flags.address,
                   "How others reach that (default: by this host's name)")
      ->type_name("HOST:PORT");
  init->add_option("--web", flags.web, "For the dashboard (default: the port after --listen's)")
      ->type_name("HOST:PORT");
  init->footer(
      "Example:\n  gpubenchd init --data /var/lib/gpubench --address gpu1.example.org:7420");
  app.add_option("--listen", flags.listen,
                 "HOST:PORT or unix:PATH (default: the config's, or unix:DIR/gpubench.sock)")
      ->type_name("ADDRESS");
  app.add_option("--idle-exit", flags.idle_exit,
                 "Exit after this long with nothing to do, such as 10m")
      ->type_name("TIME");
  app.add_option("--build-jobs", flags.build_jobs,
                 "Compilers at once (default: one a core, up to 16)")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
  app.add_flag("--insecure-no-tls", flags.no_tls, "Serve a network in the clear");
  app.add_flag("--insecure-no-sandbox", flags.no_sandbox, "Give users' code all of this account");
  app.footer(
      "Example:\n  gpubenchd init --data ~/gpubench-data\n  gpubenchd --data ~/gpubench-data");
  return init;
}

DaemonOptions OptionsOf(const Flags& flags) {
  DaemonOptions options{.data = flags.data};
  config::DaemonConfig& config = options.config;
  if (!flags.config.empty()) {
    config = config::ReadDaemonConfig(flags.config);
  } else if (std::filesystem::exists(options.data / kConfigFile)) {
    config = config::ReadDaemonConfig(options.data / kConfigFile);
  }
  if (!flags.listen.empty() && std::exchange(config.listen, flags.listen) != flags.listen)
    config.address.clear();
  if (flags.build_jobs != 0) config.build_jobs = flags.build_jobs;
  config.insecure_no_tls |= flags.no_tls;
  config.insecure_no_sandbox |= flags.no_sandbox;
  if (!flags.idle_exit.empty()) options.idle_exit = ParseDuration(flags.idle_exit);
  return options;
}

void RunInit(const Flags& flags) {
  spdlog::set_level(spdlog::level::warn);
  const std::string line = Init({flags.data, flags.config, flags.listen, flags.address, flags.web});
  fmt::print(stderr,
             "Start the daemon with `gpubenchd --data {}{}`.\nThen this logs the first admin in, "
             "from any machine. It is not shown again:\n",
             flags.data, flags.config.empty() ? "" : " --config " + flags.config);
  fmt::print("{}\n", line);
}

int Fail(const std::exception& error, int code) {
  fmt::print(stderr, "gpubenchd: {}\n", error.what());
  return code;
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Builds, checks and times kernels for gpubench clients, and keeps the results.",
               "gpubenchd");
  const CLI::App* init = Declare(app, flags);
  spdlog::set_default_logger(spdlog::stderr_color_mt("gpubenchd"));
  try {
    app.parse(argc, argv);
    if (flags.data.empty()) throw Invalid("--data is required. See `gpubenchd --help`.");
    init->parsed() ? RunInit(flags) : RunDaemon(OptionsOf(flags));
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongInput;
  } catch (const AlreadyRunning& error) {
    return Fail(error, kAlreadyRunning);
  } catch (const Error& error) {
    return Fail(error, error.code() == Code::kInvalidArgument ? kWrongInput : kFailed);
  } catch (const std::exception& error) {
    return Fail(error, kFailed);
  }
}

}  // namespace
}  // namespace gpubench::api

int main(int argc, char** argv) { return gpubench::api::Main(argc, argv); }

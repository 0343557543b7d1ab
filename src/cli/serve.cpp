#include <fmt/core.h>

#include <cmath>
#include <iostream>
#include <memory>

#include "base/hash.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/open_results.h"
#include "cli/sizes.h"
#include "report/html/html.h"
#include "report/html/parts.h"
#include "serve/confinement.h"
#include "serve/listener.h"
#include "serve/site.h"

namespace warpglass::cli {
namespace {

constexpr int kUsualPort = 9847;
constexpr int kLastPort = 65535;
constexpr double kShortestInterval = 0.1;
constexpr int kLongestSeconds = 3600;
constexpr std::uint64_t kLeastMemory = std::uint64_t{64} << 20;

struct ServeOptions {
  using Text = std::optional<std::string>;

  std::vector<std::string> results;
  Text port;
  Text listen;
  std::vector<std::string> host_names;
  Text token_file;
  double interval = 1;
  Text sysroot;
  Text compile_seconds;
  Text compile_memory;
  bool unconfined = false;
  Text render;
};

// It changes when a result is saved again, so that a page takes in no other run's events.
std::string version_part(const std::vector<std::string>& names) {
  std::string times;
  for (const std::string& name : names) {
    std::error_code ignored;
    times += fmt::format(
        "{} ", std::filesystem::last_write_time(name, ignored).time_since_epoch().count());
  }
  return report::json_part("served", std::to_string(base::hash64(times)));
}

// What the server asks of a child process: a result's page, or "FROM-TO" of its timeline.
int render(const std::string& part, const std::vector<std::string>& names) {
  report::require_html();
  const OpenResults results(names);
  const std::string version = version_part(names);
  if (part == "page") {
    std::cout << report::HtmlReport(results.files()).html(version);
  } else {
    const std::size_t dash = part.find('-');
    const auto time = [](const std::string& text) {
      return static_cast<analysis::Nanoseconds>(amount_of("--render", text));
    };
    std::cout << version
              << report::stretch_parts(results.files(), time(part.substr(0, dash)),
                                       time(part.substr(dash + 1)));
  }

  return 0;
}

serve::CompileLimits limits_of(const ServeOptions& options) {
  serve::CompileLimits limits{.is_confined = !options.unconfined};
  if (const auto& text = options.compile_seconds) {
    const std::uint64_t seconds = positive_amount_of("--compile-seconds", *text);
    if (seconds > kLongestSeconds)
      throw base::Error("--compile-seconds cannot be " + *text, "give 1 to 3600");
    limits.time = std::chrono::seconds(seconds);
  }
  if (const auto& text = options.compile_memory) {
    limits.memory_bytes = amount_of("--compile-memory", *text);
    if (limits.memory_bytes < kLeastMemory)
      throw base::Error("--compile-memory cannot be " + *text, "give 64M or more, as in 4G");
  }
  return limits;
}

serve::Guard guard_of(const ServeOptions& options) {
  serve::Guard guard{
      options.token_file ? serve::kept_token(*options.token_file) : serve::random_token(),
      options.host_names, options.listen.has_value()};
  if (options.listen) guard.host_names.push_back(serve::host_name());
  return guard;
}

serve::SiteOptions site_of(const ServeOptions& options) {
  const bool sets_workbench = options.compile_seconds || options.compile_memory ||
                              options.unconfined || !options.results.empty();
  if (options.listen && sets_workbench) {
    throw base::Error("--listen offers only the monitor, with no results and no compiling",
                      "leave it out, and reach the whole through `ssh -L`");
  }
  if (!(options.interval >= kShortestInterval && options.interval <= kLongestSeconds))
    throw base::Error(fmt::format("--interval cannot be {}", options.interval),
                      "give 0.1 to 3600 seconds");
  serve::SiteOptions site{
      .is_monitor_only = options.listen.has_value(),
      .monitor = {.sysroot = options.sysroot.value_or("/")},
      .interval = std::chrono::milliseconds(std::llround(options.interval * 1000)),
      .limits = limits_of(options),
      .results = {options.results.begin(), options.results.end()}};
  if (site.results.empty() && !options.listen) site.results = {"."};
  site.guard = guard_of(options);
  return site;
}

int port_of(const ServeOptions& options) {
  if (!options.port) return kUsualPort;
  const std::uint64_t port = amount_of("--port", *options.port);
  if (port <= kLastPort) return static_cast<int>(port);
  throw base::Error("--port cannot be " + *options.port, "give 1 to 65535, or 0 for any free one");
}

std::string as_host(const std::string& address) {
  if (address == "0.0.0.0" || address == "::") return serve::host_name();
  return base::contains(address, ":") ? '[' + address + ']' : address;
}

int run_server(const ServeOptions& options) {
  const serve::SiteOptions wanted = site_of(options);
  const std::string address = options.listen.value_or("127.0.0.1");
  // Whoever scrapes from elsewhere counts on the port.
  serve::Listener listener(address, port_of(options), !options.port && !options.listen);
  serve::Site site(wanted);
  if (!options.port && listener.port() != kUsualPort)
    print_message(fmt::format("port {} is in use, so this is on another", kUsualPort));
  if (options.listen)
    print_message("only the monitor is offered; it and the token cross the network unencrypted");
  else if (!options.unconfined && !serve::can_confine())
    print_message("this Linux has no Landlock, so the workbench compiles only with --unconfined");
  print_message("serving until Ctrl-C; whoever has this address can use it");
  std::cout << fmt::format("http://{}:{}/?token={}\n", as_host(address), listener.port(),
                           wanted.guard.token)
            << std::flush;
  listener.serve([&](const serve::Request& request) { return site.answer(request); });
  return 0;
}

}  // namespace

Command serve_command() {
  const auto options = std::make_shared<ServeOptions>();
  constexpr const char* kAccess = "Access";
  constexpr const char* kMonitor = "The monitor";
  constexpr const char* kCompiling = "Compiling";
  Command command{"serve",
                  "Serve live charts, the analyzer, the calculator and results to a browser"};
  command.arguments = {
      {"RESULTS", "", &options->results, "Results, or folders of them (default: this folder)"},
      {"-p,--port", "N", &options->port, "0 takes any free one (default: 9847)", kAccess},
      {"--listen", "ADDRESS", &options->listen,
       "In place of 127.0.0.1; then only the monitor is offered", kAccess},
      {"--host-name", "NAME", &options->host_names, "Another name that requests may use", kAccess},
      {"--token-file", "FILE", &options->token_file,
       "Keep the token there, so that it outlasts a restart", kAccess},
      {"--interval", "SECONDS", &options->interval, "Between samples (default: 1)", kMonitor},
      {"--sysroot", "DIR", &options->sysroot, "Read DIR/sys and DIR/proc", kMonitor},
      {"--compile-seconds", "N", &options->compile_seconds, "For each target (default: 30)",
       kCompiling},
      {"--compile-memory", "BYTES", &options->compile_memory, "For each compiler (default: 2G)",
       kCompiling},
      {"--unconfined", "", &options->unconfined, "Let sources #include any file that you can read",
       kCompiling},
      {"--render", "PART", &options->render, "", /*heading=*/""},
  };
  command.footer = "From another machine: ssh -L 9847:127.0.0.1:9847 HOST";
  command.action = [options] {
    return options->render ? render(*options->render, options->results) : run_server(*options);
  };
  return command;
}

}  // namespace warpglass::cli

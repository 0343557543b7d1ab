#include "collect/ceilings/meters.h"

#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/installation.h"
#include "base/process.h"
#include "base/text.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kTimeout{60};

// The collector blocks these, so that it can save the result first.
bool is_asked_to_end() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGHUP) == 1;
}

MeterOutcome failed(const std::string& cause, bool is_fault) {
  return {{.failure = cause}, is_fault};
}

MeterOutcome without_reply(const base::CommandResult& run) {
  constexpr int kSignalled = 128;
  if (run.status <= kSignalled) {
    const std::string_view errors = base::trim(run.errors);
    return failed("the meter exited with status " + std::to_string(run.status) +
                      (errors.empty() ? "" : ": ") +
                      std::string(errors.substr(errors.rfind('\n') + 1)),
                  false);
  }
  const int signal = run.status - kSignalled;
  const bool from_outside =
      signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
  return failed("the meter was ended by " + base::describe_signal(signal), !from_outside);
}

}  // namespace

MeterOutcome ask_meter(const std::string& api, const MeterRequest& request) {
  const fs::path meter = base::installed_part("warpglass-meter-" + api);
  if (access(meter.c_str(), X_OK) != 0) return failed(meter.string() + " is missing", false);
  try {
    const base::CommandResult run = base::run({.arguments = {meter},
                                               .input = wire::encode(request),
                                               .timeout = kTimeout,
                                               .is_unwanted = is_asked_to_end});
    return run.status == 0 ? MeterOutcome{wire::decode<MeterReply>(run.output)}
                           : without_reply(run);
  } catch (const base::Error& error) {
    return is_asked_to_end() ? failed("measuring was interrupted", false)
                             : failed(error.what(), true);
  }
}

}  // namespace warpglass::collect

#include "collect/ceilings/meter/meter.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <map>

#include "base/clock.h"
#include "wire/archive.h"

namespace warpglass::collect::meter {
namespace {

// Long enough to drown the cost of a launch, and short enough for a GPU that drives a display.
constexpr double kSampleSeconds = 0.004;
// Each sweep samples every load, so that a short disturbance cannot spoil all samples of one.
constexpr int kSweeps = 3;
constexpr int kSamplesInSweep = 2;
constexpr double kMostRounds = 1 << 28;

// A second look tells a passing disturbance from a busy device.
bool stays_free(Subject& subject, MeterReply& reply) {
  double share = subject.free_share();
  if (share < MeterReply::kLeastFreeShare) share = std::max(share, subject.free_share());
  reply.free_share = std::min(reply.free_share, share);
  return !reply.was_busy();
}

// `rounds` is 0 until it is known.
void sample(const Load& load, std::uint32_t& rounds, std::map<std::string, double>& best) try {
  if (rounds == 0) rounds = rounds_for(load, kSampleSeconds);
  for (int i = 0; i < kSamplesInSweep; ++i) {
    const double rate = load.amount * rounds / seconds_of([&] { load.run(rounds); });
    best[load.roof] = std::max(best[load.roof], rate);
  }
} catch (const std::runtime_error& error) {
  throw std::runtime_error("while measuring " + load.roof + ", " + error.what());
}

// The very one that the program used, since its neighbours may be other people's.
std::size_t index_of(const MachineDevice& wanted, const std::vector<MachineDevice>& devices) {
  std::optional<std::size_t> alike;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const MachineDevice& each = devices[i];
    if (each.name != wanted.name || each.driver != wanted.driver) continue;
    if (each.cores != wanted.cores) {
      if (each.key != wanted.key) continue;
      throw std::runtime_error("the program had another number of its cores than Warpglass sees");
    }
    if (each.key == wanted.key) return i;
    if (!alike) alike = i;
  }
  if (!alike) throw std::runtime_error("the program could see it, but Warpglass cannot");
  return *alike;
}

MeterReply answer(const Api& api) try {
  const auto request =
      wire::decode<MeterRequest>(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  const std::vector<MachineDevice> devices = api.list();
  if (!request.device) return {.devices = devices};
  // Never destroyed: there is nothing to gain from a driver's tidying up.
  static Subject& subject = *api.open(index_of(*request.device, devices)).release();
  return measure(subject, request.even_if_busy);
} catch (const std::exception& error) {
  return {.failure = error.what()};
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const std::uint64_t start = base::now_ns();
  work();
  return static_cast<double>(std::max<std::uint64_t>(base::now_ns() - start, 1)) / 1e9;
}

std::uint32_t rounds_for(const Load& load, double seconds) {
  load.run(1);  // The first launch may compile, and touches the memory.
  for (std::uint32_t rounds = 1;;) {
    const auto run = [&] { load.run(rounds); };
    double taken = seconds_of(run);
    // A hold-up must not pass for enough work.
    if (taken > seconds / 2) taken = std::min(taken, seconds_of(run));
    const double enough = std::clamp(rounds * std::min(seconds / taken, 64.0), 1.0, kMostRounds);
    if (taken > seconds / 2 || enough >= kMostRounds) return static_cast<std::uint32_t>(enough);
    rounds = static_cast<std::uint32_t>(enough);
  }
}

MeterReply measure(Subject& subject, bool even_if_busy) {
  MeterReply reply;
  if (!stays_free(subject, reply) && !even_if_busy) return reply;
  const std::vector<Load> loads = subject.loads(reply.failure);
  std::vector<std::uint32_t> rounds(loads.size());
  std::map<std::string, double> best;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    try {
      for (std::size_t i = 0; i < loads.size(); ++i) sample(loads[i], rounds[i], best);
    } catch (const std::runtime_error& error) {
      // A fault may leave the device unusable, but what came before it holds.
      reply.failure = error.what();
      break;
    }
    if (!stays_free(subject, reply) && !even_if_busy) return reply;
  }
  for (const auto& [roof, per_second] : best) reply.rates.push_back({roof, per_second});
  return reply;
}

void serve(const Api& api) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // `warpglass run` blocks Ctrl-C, which must end the measuring.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // Drivers print, too.
  std::FILE* out = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const std::string reply = wire::encode(answer(api));
  const bool sent = out != nullptr && std::fwrite(reply.data(), reply.size(), 1, out) == 1 &&
                    std::fflush(out) == 0;
  _exit(sent ? 0 : 1);
}

}  // namespace warpglass::collect::meter

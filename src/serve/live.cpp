#include "serve/live.h"

#include <fmt/core.h>

#include "report/monitor_json.h"

namespace warpglass::serve {
namespace {

constexpr std::size_t kKeptSamples = 300;

std::string json_for_charts(monitor::Sample sample) {
  sample.cpu_cores.clear();
  sample.notices.clear();
  for (monitor::Device& device : sample.devices) device.processes.clear();
  return report::sample_json(sample);
}

}  // namespace

Live::Live(const monitor::Options& options, std::chrono::milliseconds interval)
    : monitor_(options) {
  take_sample();
  thread_ = std::jthread(
      [this, interval](const std::stop_token& stop) { keep_sampling(stop, interval); });
}

void Live::take_sample() {
  auto sample = std::make_shared<const monitor::Sample>(monitor_.sample());
  std::string json = json_for_charts(*sample);
  const std::lock_guard lock(mutex_);
  latest_ = std::move(sample);
  history_.push_back(std::move(json));
  if (history_.size() > kKeptSamples) history_.pop_front();
  ++count_;
}

void Live::keep_sampling(const std::stop_token& stop, std::chrono::milliseconds interval) {
  using std::chrono::steady_clock;
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any sleep;
  for (steady_clock::time_point next = steady_clock::now() + interval;
       !sleep.wait_until(lock, stop, next, [&] { return stop.stop_requested(); });) {
    take_sample();
    // After a pause, it does not hurry to catch up.
    next = std::max(next + interval, steady_clock::now() + interval / 2);
  }
}

std::shared_ptr<const monitor::Sample> Live::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

std::string Live::json_after(std::uint64_t seen) const {
  std::unique_lock lock(mutex_);
  // A page that has seen more was watching an earlier server.
  const std::size_t news =
      std::min<std::uint64_t>(count_ - (seen > count_ ? 0 : seen), history_.size());
  std::string json = fmt::format(R"({{"count":{},"samples":[)", count_);
  for (std::size_t i = history_.size() - news; i < history_.size(); ++i)
    json.append(history_[i]).append(i + 1 < history_.size() ? "," : "");
  const std::shared_ptr<const monitor::Sample> sample = latest_;
  lock.unlock();
  return json.append(R"(],"latest":)").append(report::sample_json(*sample)).append("}");
}

}  // namespace warpglass::serve

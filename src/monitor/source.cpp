#include "monitor/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace warpglass::monitor {
namespace {

template <typename T, typename Key>
T& find_or_add(std::vector<T>& items, Key T::*member, const Key& key) {
  const auto found = std::ranges::find(items, key, member);
  if (found != items.end()) return *found;
  items.emplace_back().*member = key;
  return items.back();
}

void add_once(std::vector<std::string>& words, std::string_view word) {
  if (std::ranges::find(words, word) == words.end()) words.emplace_back(word);
}

}  // namespace

Device& device_at(Sample& sample, const std::string& id, const std::string& source) {
  Device& device = find_or_add(sample.devices, &Device::id, id);
  add_once(device.sources, source);
  return device;
}

std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

bool is_intel(const Device& device) {
  return device.driver == "i915" || device.driver == "xe";
}

void explain_all(Device& device, std::string_view reason) {
  for (const MetricInfo& info : all_metrics()) {
    if (info.scope == Scope::device) device.readings.explain(info.metric, reason);
  }
  device.why_no_throttles = reason;
}

void add_engine(std::vector<Engine>& engines, const std::string& name,
                std::optional<double> busy_percent) {
  Readings checked;
  checked.set(Metric::busy, busy_percent, {});
  Engine& engine = find_or_add(engines, &Engine::name, name);
  if (!engine.busy_percent) engine.busy_percent = checked.value(Metric::busy);
}

ProcessUse& process_at(Device& device, int pid) {
  return find_or_add(device.processes, &ProcessUse::pid, pid);
}

void add_throttles(Device& device, std::uint64_t bits, std::span<const ThrottleBits> meanings) {
  if (!device.throttled_by) device.throttled_by.emplace();
  for (const auto& [mask, reason] : meanings) {
    if ((bits & mask) != 0) add_once(*device.throttled_by, reason);
  }
}

Counter::Rate Counter::advance(double count, double time, std::optional<double> range) {
  const std::optional<double> before = std::exchange(count_, count);
  const double passed = time - std::exchange(time_, time);
  if (!before) return {std::nullopt, kNeedsTwoSamples};
  if (passed <= 0) return {std::nullopt, "its clock did not advance"};
  if (count >= *before) return {(count - *before) / passed};
  // Only a counter that went from the top of its range to the bottom has wrapped.
  if (range && *before <= *range && *before - count > *range / 2) {
    return {(count + *range - *before) / passed};
  }
  return {std::nullopt, "its counter stepped back"};
}

Counter::Rate Counter::advance_energy(double joules, double seconds, std::optional<double> range) {
  const Rate watts = advance(joules, seconds, range);
  return watts.value == 0.0 ? Rate{std::nullopt, "the energy counter did not advance"} : watts;
}

}  // namespace warpglass::monitor

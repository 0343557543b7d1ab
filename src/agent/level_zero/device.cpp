#include "agent/level_zero/device.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>

#include "agent/common/device_choice.h"
#include "agent/common/handle_table.h"
#include "agent/common/spool.h"

namespace warpglass::agent::level_zero {
namespace {

constexpr std::uint64_t kFreshNs = 50'000'000;
constexpr int kReadingAttempts = 3;
constexpr std::uint64_t kLongestReadingNs = 200'000;

using Devices = HandleTable<ze_device_handle_t, Device>;

struct Locks {
  std::mutex records;
  std::mutex clocks;
};

// Drivers from before version 1.2 give a tick's nanoseconds, and later ones the ticks in a second.
double tick_ns_of(const ze_device_properties_t& properties) {
  const auto resolution = static_cast<double>(properties.timerResolution);
  return resolution > 1e5 ? 1e9 / resolution : resolution;
}

// It leaves room for a device's clock that runs fast.
double longest_command_ns(std::uint64_t passed_ns) {
  return 1.25 * static_cast<double>(passed_ns) + 100'000;
}

}  // namespace

Device& Device::of(ze_device_handle_t handle, const Device* parent) {
  const std::lock_guard lock(per_process<Locks>().records);
  if (Devices::find(handle) == nullptr)
    Devices::insert(handle, std::make_unique<Device>(handle, parent));
  return *Devices::find(handle);
}

Device::Device(ze_device_handle_t own, const Device* parent) : handle(own) {
  driver.zeDeviceGetProperties(handle, &properties);
  ze_device_module_properties_t modules{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  driver.zeDeviceGetModuleProperties(handle, &modules);
  has_int64_atomics = (modules.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) != 0;
  key_ = parent != nullptr ? parent->key_ : wire::key_of_gpu(std::to_array(properties.uuid.id));
}

std::uint32_t Device::id(const std::string& driver_name) {
  return id_.get_once(per_process<Locks>().records, [&] {
    const std::string_view name(properties.name, strnlen(properties.name, sizeof properties.name));
    const wire::DeviceRecord record{new_small_id(), name_id(name), name_id(driver_name),
                                    properties.numSlices * properties.numSubslicesPerSlice, 1};
    return write(record, std::as_bytes(std::span(key_))) ? static_cast<std::uint32_t>(record.id)
                                                         : 0;
  });
}

bool Device::is_chosen() const {
  return is_chosen_device(key_);
}

// Drivers differ in which of the host's clocks they read, so we read our own around the call, and
// try again if that was interrupted.
Device::Instant Device::recent_instant() {
  const std::lock_guard lock(per_process<Locks>().clocks);
  if (base::now_ns() <= instant_.host_ns + kFreshNs) return instant_;
  for (int attempt = 0; attempt < kReadingAttempts; ++attempt) {
    std::uint64_t their_host = 0;
    const std::uint64_t before_ns = base::now_ns();
    if (driver.zeDeviceGetGlobalTimestamps(handle, &their_host, &instant_.ticks) != 0)
      return instant_ = {};
    const std::uint64_t taken_ns = base::now_ns() - before_ns;
    instant_.host_ns = before_ns + taken_ns / 2;
    if (taken_ns <= kLongestReadingNs) break;
  }
  return instant_;
}

Device::Span Device::to_host(const ze_kernel_timestamp_data_t& ticks, std::uint64_t submit_ns) {
  const std::uint64_t passed_ns = base::now_ns() - submit_ns;
  // The clocks wrap, a kernel's sooner than the device's, so only distances in the low bits count.
  const std::uint32_t bits =
      std::min(properties.kernelTimestampValidBits, properties.timestampValidBits);
  const std::uint32_t spare = 64 - std::clamp(bits, 1U, 64U);
  const double tick_ns = tick_ns_of(properties);
  const double length_ns =
      tick_ns * static_cast<double>((ticks.kernelEnd - ticks.kernelStart) << spare >> spare);
  const bool is_blank = ticks.kernelStart == 0 && ticks.kernelEnd == 0;
  if (is_blank || tick_ns == 0 || length_ns > longest_command_ns(passed_ns)) return {};

  double delay_ns = 0;
  if (const Instant known = recent_instant(); known.host_ns != 0) {
    const auto since = static_cast<std::int64_t>((ticks.kernelEnd - known.ticks) << spare) >> spare;
    delay_ns = static_cast<double>(static_cast<std::int64_t>(known.host_ns - submit_ns)) +
               tick_ns * static_cast<double>(since) - length_ns;
  }
  // A kernel's clock may be offset from the device's, or have gone half round since.
  delay_ns = std::max(0.0, std::min(delay_ns, static_cast<double>(passed_ns) - length_ns));
  const std::uint64_t start_ns = submit_ns + std::llround(delay_ns);
  return {start_ns, start_ns + std::llround(length_ns)};
}

}  // namespace warpglass::agent::level_zero

#include "agent/level_zero/context.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "agent/common/device_choice.h"
#include "agent/level_zero/queue.h"
#include "agent/level_zero/tracer.h"

namespace warpglass::agent::level_zero {
namespace {

constexpr std::uint32_t kEventsInPool = 128;
constexpr std::uint64_t kFreshNs = 50'000'000;

using Devices = HandleTable<ze_device_handle_t, Device>;

Device& find_or_add(ze_device_handle_t handle, const Device* parent) {
  static auto& mutex = *new std::mutex;
  const std::lock_guard lock(mutex);
  if (Devices::find(handle) == nullptr)
    Devices::insert(handle, std::make_unique<Device>(handle, parent));
  return *Devices::find(handle);
}

// Drivers from before version 1.2 give a tick's nanoseconds, and later ones the ticks in a second.
double tick_ns_of(const ze_device_properties_t& properties) {
  const auto resolution = static_cast<double>(properties.timerResolution);
  return resolution > 1e5 ? 1e9 / resolution : resolution;
}

}  // namespace

Device& Device::of(ze_device_handle_t handle) {
  return find_or_add(handle, nullptr);
}

Device::Device(ze_device_handle_t own, const Device* parent) : handle(own) {
  driver.zeDeviceGetProperties(handle, &properties);
  ze_device_module_properties_t modules{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  driver.zeDeviceGetModuleProperties(handle, &modules);
  has_int64_atomics = (modules.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) != 0;
  key_ = parent != nullptr ? parent->key_ : wire::key_of_gpu(std::to_array(properties.uuid.id));
}

std::uint32_t Device::id(const std::string& driver_name) {
  return id_.get([&] {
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

Device::Span Device::to_host(const ze_kernel_timestamp_data_t& ticks, std::uint64_t submit_ns) {
  const std::lock_guard lock(clock_mutex_);
  const std::uint64_t now_ns = base::now_ns();
  if (now_ns > host_ns_ + kFreshNs) {
    // Drivers differ in which of the host's clocks they read, so we read our own around the call.
    std::uint64_t their_host = 0;
    const bool has_read = driver.zeDeviceGetGlobalTimestamps(handle, &their_host, &ticks_) == 0;
    host_ns_ = has_read ? (now_ns + base::now_ns()) / 2 : 0;
  }
  // The clocks wrap, a kernel's sooner than the device's, so only distances in the low bits count.
  const std::uint32_t bits =
      std::min(properties.kernelTimestampValidBits, properties.timestampValidBits);
  const std::uint32_t spare = 64 - std::clamp(bits, 1U, 64U);
  const auto to_ns = [&](auto distance) {
    return std::llround(static_cast<double>(distance) * tick_ns_of(properties));
  };
  const std::uint64_t length_ns = to_ns((ticks.kernelEnd - ticks.kernelStart) << spare >> spare);
  const auto since = static_cast<std::int64_t>((ticks.kernelEnd - ticks_) << spare) >> spare;
  const std::uint64_t start_ns =
      host_ns_ == 0 ? submit_ns
                    : std::max<std::uint64_t>(submit_ns, host_ns_ + to_ns(since) - length_ns);
  return {start_ns, start_ns + length_ns};
}

Context::Context(ze_driver_handle_t owner, ze_context_handle_t own) : handle(own) {
  ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  if (driver.zeDriverGetProperties(owner, &properties) == ZE_RESULT_SUCCESS)
    driver_name += " " + std::to_string(properties.driverVersion);
}

void Context::refill(Stock& stock) const {
  const ze_event_pool_desc_t pool_shape{
      ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
      ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, kEventsInPool};
  const auto index = static_cast<std::uint32_t>(stock.made.size() % kEventsInPool);
  if (stock.made.size() == stock.pools.size() * kEventsInPool) {
    ze_event_pool_handle_t pool = nullptr;
    check(driver.zeEventPoolCreate(handle, &pool_shape, 0, nullptr, &pool), "make our events");
    stock.pools.push_back(pool);
  }
  const ze_event_desc_t shape{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index,
                              ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = nullptr;
  check(driver.zeEventCreate(stock.pools.back(), &shape, &event), "make our events");
  stock.made.push_back(event);
  stock.spare.push_back(event);
}

OwnEvent Context::new_event() {
  Stock& stock = stocks_[thread_id() % stocks_.size()];
  std::unique_lock lock(stock.mutex);
  if (stock.spare.empty()) refill(stock);
  ze_event_handle_t taken = stock.spare.back();
  stock.spare.pop_back();
  lock.unlock();
  return {taken, [&stock, self = shared_from_this()](ze_event_handle_t event) {
            const std::lock_guard again(stock.mutex);
            if (self->is_open_ && driver.zeEventHostReset(event) == ZE_RESULT_SUCCESS)
              stock.spare.push_back(event);
          }};
}

void Context::close() {
  is_open_ = false;
  for (Stock& stock : stocks_) {
    const std::lock_guard lock(stock.mutex);
    for (ze_event_handle_t event : stock.made) driver.zeEventDestroy(event);
    for (ze_event_pool_handle_t pool : stock.pools) driver.zeEventPoolDestroy(pool);
  }
}

void hook_contexts() {
  constexpr auto kAdd = [](auto& in) {
    insert_shared(**in.pphContext, std::make_shared<Context>(*in.phDriver, **in.pphContext));
  };
  WG_AFTER(ContextCreate, kAdd);
  WG_AFTER(ContextCreateEx, kAdd);
  WG_BEFORE(ContextDestroy, [](Call&, auto& in) {
    const std::shared_ptr context = Context::find(*in.phContext);
    if (!context) return;
    Queue::close_all_in(*context);
    context->close();
    HandleTable<ze_context_handle_t, std::shared_ptr<Context>>::release(*in.phContext);
  });
  WG_AFTER(DeviceGetSubDevices, [](auto& in) {
    if (*in.pphSubdevices == nullptr) return;
    for (ze_device_handle_t part : std::span(*in.pphSubdevices, **in.ppCount))
      find_or_add(part, &Device::of(*in.phDevice));
  });
  constexpr auto kNoteSize = [](Call& call, auto& in) { call.set_bytes(*in.psize); };
  WG_BEFORE(MemAllocDevice, kNoteSize);
  WG_BEFORE(MemAllocHost, kNoteSize);
  WG_BEFORE(MemAllocShared, kNoteSize);
}

}  // namespace warpglass::agent::level_zero

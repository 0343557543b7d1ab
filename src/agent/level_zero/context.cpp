#include "agent/level_zero/context.h"

#include "agent/level_zero/queue.h"
#include "agent/level_zero/tracer.h"

namespace warpglass::agent::level_zero {
namespace {

constexpr std::uint32_t kEventsInPool = 128;

}  // namespace

std::shared_ptr<Context> Context::find(ze_context_handle_t handle) {
  std::shared_ptr found = find_shared<ze_context_handle_t, Context>(handle);
  return found && found->is_open() ? found : nullptr;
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
            if (!self->is_open()) return;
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
      Device::of(part, &Device::of(*in.phDevice));
  });
  constexpr auto kNoteSize = [](Call& call, auto& in) { call.set_bytes(*in.psize); };
  WG_BEFORE(MemAllocDevice, kNoteSize);
  WG_BEFORE(MemAllocHost, kNoteSize);
  WG_BEFORE(MemAllocShared, kNoteSize);
}

}  // namespace warpglass::agent::level_zero

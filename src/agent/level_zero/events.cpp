#include "agent/level_zero/events.h"

#include <unordered_set>
#include <utility>

#include "agent/level_zero/tracer.h"

namespace warpglass::agent::level_zero {
namespace {

// One whose events have timestamps.
struct Pool {
  std::mutex mutex;
  std::unordered_set<ze_event_handle_t> events;
};

struct Event {
  std::shared_ptr<Pool> pool;
  std::mutex mutex;
  std::weak_ptr<Queue> queue;  // Of the last command that signals it.
  bool is_contested = false;   // Two commands may signal it, so we cannot tell whose its times are.

  // With the lock held, before something else happens to the event.
  void settle(ze_event_handle_t handle) {
    const std::shared_ptr last = std::exchange(queue, {}).lock();
    if (last && !last->settle(handle)) is_contested = true;
  }
};

using Events = HandleTable<ze_event_handle_t, Event>;
using Pools = HandleTable<ze_event_pool_handle_t, std::shared_ptr<Pool>>;

void settle_event(ze_event_handle_t handle, bool ends_contest) {
  Event* event = Events::find(handle);
  if (event == nullptr) return;
  const std::lock_guard lock(event->mutex);
  event->settle(handle);
  if (ends_contest) event->is_contested = false;
}

void add_event(ze_event_pool_handle_t home, ze_event_handle_t handle) {
  const std::shared_ptr pool = find_shared<ze_event_pool_handle_t, Pool>(home);
  if (!pool) return Events::release(handle);
  Events::insert(handle, std::make_unique<Event>(pool));
  const std::lock_guard lock(pool->mutex);
  pool->events.insert(handle);
}

void remove_event(ze_event_handle_t handle) {
  const Event* event = Events::find(handle);
  if (event == nullptr) return;
  settle_event(handle, true);
  const std::shared_ptr pool = event->pool;
  Events::release(handle);
  const std::lock_guard lock(pool->mutex);
  pool->events.erase(handle);
}

// The program may not have destroyed its events.
void remove_pool(ze_event_pool_handle_t handle) {
  const std::shared_ptr pool = find_shared<ze_event_pool_handle_t, Pool>(handle);
  if (!pool) return;
  std::unique_lock lock(pool->mutex);
  const std::unordered_set left = std::exchange(pool->events, {});
  lock.unlock();
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): any order will do.
  for (ze_event_handle_t event : left) remove_event(event);
  Pools::release(handle);
}

struct PoolUpgrade : Sequel {
  ze_event_pool_desc_t shape{};
};

std::unique_ptr<Sequel> upgrade_pool(const ze_event_pool_desc_t*& shape) {
  if (shape == nullptr || (shape->flags & ZE_EVENT_POOL_FLAG_IPC) != 0) return nullptr;
  auto upgrade = std::make_unique<PoolUpgrade>();
  upgrade->shape = *shape;
  upgrade->shape.flags |= ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  shape = &upgrade->shape;
  return upgrade;
}

}  // namespace

bool await_programs_event(Queue& queue, ze_event_handle_t handle, std::uint64_t command) {
  Event* event = Events::find(handle);
  if (event == nullptr) return false;
  const std::lock_guard lock(event->mutex);
  event->settle(handle);
  if (event->is_contested) return false;
  queue.await(handle, command);
  event->queue = queue.weak_from_this();
  return true;
}

void note_reset_on_device(ze_event_handle_t handle) {
  settle_event(handle, false);
}

void hook_events() {
  WG_BEFORE(EventPoolCreate, [](Call&, auto& in) { return upgrade_pool(*in.pdesc); });
  WG_AFTER(EventPoolCreate, [](auto& in) {
    if (((*in.pdesc)->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0)
      insert_shared(**in.pphEventPool, std::make_shared<Pool>());
  });
  WG_BEFORE(EventPoolDestroy, [](Call&, auto& in) { remove_pool(*in.phEventPool); });
  WG_AFTER(EventCreate, [](auto& in) { add_event(*in.phEventPool, **in.pphEvent); });
  WG_BEFORE(EventHostReset, [](Call&, auto& in) { settle_event(*in.phEvent, true); });
  WG_BEFORE(EventDestroy, [](Call&, auto& in) { remove_event(*in.phEvent); });
}

}  // namespace warpglass::agent::level_zero

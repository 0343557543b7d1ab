#include "agent/level_zero/trip.h"

#include <algorithm>

#include "base/clock.h"

namespace warpglass::agent::level_zero {

Trip::Trip(std::shared_ptr<Context> context, const Device& device, std::vector<BufferPart> wanted)
    : parts(std::move(wanted)), end(context->new_event()), context_(std::move(context)) {
  if (parts.empty()) return;
  const BufferNeed need = need_of(parts);
  const std::size_t largest = device.properties.maxMemAllocSize;
  bytes_ = std::max(need.head_bytes, std::min(need.head_bytes + need.data_bytes, largest));
  lay_out(parts, bytes_);
  const auto own = [this](ze_result_t status, void* memory) {
    check(status, "allocate its counters", "free some memory, or lower --buffer-size");
    return std::shared_ptr<std::byte>(static_cast<std::byte*>(memory), [home = context_](void* at) {
      if (home->is_open()) driver.zeMemFree(home->handle, at);
    });
  };
  constexpr std::size_t kAlignment = wire::kControlBytes;
  const ze_device_mem_alloc_desc_t far{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  const ze_host_mem_alloc_desc_t near{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* memory = nullptr;
  ze_result_t status =
      driver.zeMemAllocDevice(context_->handle, &far, bytes_, kAlignment, device.handle, &memory);
  on_device_ = own(status, memory);
  status = driver.zeMemAllocHost(context_->handle, &near, bytes_, kAlignment, &memory);
  on_host_ = own(status, memory);
  for (const BufferPart& part : parts) {
    for (const auto& [offset, words, value] : first_fills(part))
      std::fill_n(reinterpret_cast<std::uint32_t*>(on_host_.get() + offset), words, value);
  }
}

Trip::~Trip() {
  if (list_ != nullptr && context_->is_open()) driver.zeCommandListDestroy(list_);
}

ze_command_list_handle_t Trip::make_list(const Device& device,
                                         const ze_command_list_desc_t& shape) {
  check(driver.zeCommandListCreate(context_->handle, device.handle, &shape, &list_),
        "make our command list");
  return list_;
}

void Trip::append_start(ze_command_list_handle_t list) const {
  if (parts.empty()) return;
  for (const BufferPart& part : parts) {
    check(driver.zeCommandListAppendMemoryCopy(list, on_device_.get() + part.offset,
                                               on_host_.get() + part.offset, part.head_bytes(),
                                               nullptr, 0, nullptr),
          "clear its counters");
  }
  check(driver.zeCommandListAppendBarrier(list, nullptr, 0, nullptr), "clear its counters");
}

// A barrier orders the copy: the launch's event may be the program's, which it can reset at any
// time.
void Trip::append_end(ze_command_list_handle_t list) const {
  check(driver.zeCommandListAppendBarrier(list, bytes_ == 0 ? end.get() : nullptr, 0, nullptr),
        "read its counters");
  if (bytes_ == 0) return;
  check(driver.zeCommandListAppendMemoryCopy(list, on_host_.get(), on_device_.get(), bytes_,
                                             end.get(), 0, nullptr),
        "read its counters");
}

void Trip::come_home(bool is_whole) {
  for (const BufferPart& part : parts) {
    if (is_whole) save(part, {on_host_.get(), bytes_});
  }
  on_device_.reset();
  on_host_.reset();
  home_ns = base::now_ns();
}

void abandon(std::shared_ptr<const void> in_use) {
  struct Abandoned {
    std::mutex mutex;
    std::vector<std::shared_ptr<const void>> kept;
  };
  auto& abandoned = per_process<Abandoned>();
  const std::lock_guard lock(abandoned.mutex);
  abandoned.kept.push_back(std::move(in_use));
}

}  // namespace warpglass::agent::level_zero

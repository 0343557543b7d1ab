#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace warpglass::agent::vulkan {

// Our own objects on one device. Each goes with its last owner, or else ahead of the device.
class Estate {
 public:
  using Deed = std::shared_ptr<const void>;

  // It must outlive the deeds.
  [[nodiscard]] Deed own(std::function<void()> destroy) {
    const std::lock_guard lock(mutex_);
    objects_[++last_] = std::move(destroy);
    return {this, [this, number = last_](const void*) { release(number); }};
  }
  void own_for_good(std::function<void()> destroy) {
    const std::lock_guard lock(mutex_);
    objects_[++last_] = std::move(destroy);
  }
  // Without `destroys`, the driver is gone already.
  void close(bool destroys) {
    const std::lock_guard lock(mutex_);
    for (auto each = objects_.rbegin(); destroys && each != objects_.rend(); ++each) each->second();
    objects_.clear();
  }

 private:
  void release(std::uint64_t number) {
    const std::lock_guard lock(mutex_);
    if (const auto object = objects_.extract(number)) object.mapped()();
  }

  std::mutex mutex_;
  std::map<std::uint64_t, std::function<void()>> objects_;
  std::uint64_t last_ = 0;
};

template <typename Handle>
struct Owned {
  Handle handle = nullptr;
  Estate::Deed deed;
};

}  // namespace warpglass::agent::vulkan

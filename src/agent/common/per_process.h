// State that starts afresh in a forked child, where other threads' locks would never be released.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace warpglass::agent {

// Starts at 1, and grows in the child at each fork.
inline std::atomic<std::uint32_t> g_process_generation{1};

inline std::uint32_t process_generation() {
  return g_process_generation.load(std::memory_order_relaxed);
}

// This process's one T. It is never destroyed, so exit handlers and late threads can use it.
template <typename T>
T& per_process() {
  struct Instance {
    std::uint32_t generation = process_generation();
    Instance* inherited = nullptr;  // Keeps the parent's reachable, for leak checkers.
    T value;
  };
  static constinit std::atomic<Instance*> current{nullptr};
  Instance* seen = current.load(std::memory_order_acquire);
  if (seen != nullptr && seen->generation == process_generation()) [[likely]] {
    return seen->value;
  }
  auto fresh = std::make_unique<Instance>();
  fresh->inherited = seen;
  return current.compare_exchange_strong(seen, fresh.get()) ? fresh.release()->value : seen->value;
}

// Remembers the id of a name, device, queue or kernel. A forked child, whose spool lacks the
// parent's records, defines it again. Two threads that race may both define it.
class CachedId {
 public:
  // `define` records the thing and returns its id, or 0 to be asked again next time.
  std::uint32_t get(const auto& define) {
    const std::uint64_t generation = process_generation();
    const std::uint64_t seen = tagged_.load(std::memory_order_relaxed);
    if (seen >> 32 == generation) [[likely]] {
      return static_cast<std::uint32_t>(seen);
    }
    const std::uint32_t id = define();
    if (id != 0) tagged_.store(generation << 32 | id, std::memory_order_relaxed);
    return id;
  }

  // The same, for a thing of which a second record would make two.
  std::uint32_t get_once(std::mutex& mutex, const auto& define) {
    return get([&] {
      const std::lock_guard lock(mutex);
      return get(define);
    });
  }

 private:
  std::atomic<std::uint64_t> tagged_{0};
};

}  // namespace warpglass::agent

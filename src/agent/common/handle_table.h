#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace warpglass::agent {

// What we know about each of the program's objects of one kind. A thread that finds a handle a
// second time takes no lock. The state lives as long as the program holds the handle.
// About `kLingering` released objects keep theirs for longer.
template <typename Handle, typename State, std::size_t kLingering = 0>
class HandleTable {
 public:
  // Replaces what an earlier object with the same handle left behind.
  static void insert(Handle handle, std::unique_ptr<State> state) {
    Shard& shard = shard_of(handle);
    Entry entry{std::move(state)};
    const std::lock_guard lock(shard.mutex);
    std::swap(shard.entries[handle], entry);
    ++shard.version;
  }

  static State* find(Handle handle) {
    static thread_local constinit std::array<Found, kShards> t_found{};
    Shard& shard = shard_of(handle);
    Found& found = t_found[index_of(handle)];
    if (found.handle != handle || found.version != shard.version) [[unlikely]] {
      const std::lock_guard lock(shard.mutex);
      const auto place = shard.entries.find(handle);
      State* state = place == shard.entries.end() ? nullptr : place->second.state.get();
      found = {handle, state, shard.version};
    }
    return found.state;
  }

  static void retain(Handle handle) {
    Shard& shard = shard_of(handle);
    const std::lock_guard lock(shard.mutex);
    const auto place = shard.entries.find(handle);
    if (place != shard.entries.end()) ++place->second.references;
  }

  // Call before the driver's own release, after which another thread may get the same handle.
  static void release(Handle handle) {
    Shard& shard = shard_of(handle);
    std::unique_ptr<State> last;  // Its destructor may call the driver, so it outlives the lock.
    const std::lock_guard lock(shard.mutex);
    auto place = shard.entries.find(handle);
    if (place == shard.entries.end() || --place->second.references > 0) return;
    if constexpr (kLingering > 0) {
      std::erase(shard.released, handle);
      shard.released.push_back(handle);
      if (shard.released.size() <= kLingering / kShards) return;
      place = shard.entries.find(shard.released.front());
      shard.released.erase(shard.released.begin());
      if (place->second.references > 0) return;
    }
    last = std::move(place->second.state);
    shard.entries.erase(place);
    ++shard.version;
  }

 private:
  static constexpr int kShardBits = 6;
  static constexpr std::size_t kShards = std::size_t{1} << kShardBits;

  struct Entry {
    std::unique_ptr<State> state;
    std::int64_t references = 1;
  };
  struct alignas(64) Shard {
    std::atomic<std::uint64_t> version{0};
    std::mutex mutex;
    std::unordered_map<Handle, Entry> entries;
    std::vector<Handle> released;  // The oldest first.
  };
  struct Found {
    Handle handle = nullptr;
    State* state = nullptr;
    std::uint64_t version = 0;
  };

  static std::size_t index_of(Handle handle) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return reinterpret_cast<std::uintptr_t>(handle) * kGoldenRatio >> (64 - kShardBits);
  }

  static Shard& shard_of(Handle handle) {
    static auto& shards = *new std::array<Shard, kShards>;  // Exit handlers still call us.
    return shards[index_of(handle)];
  }
};

}  // namespace warpglass::agent

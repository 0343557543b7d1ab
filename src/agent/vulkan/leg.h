#pragma once

#include <unordered_map>

#include "agent/common/buffer_parts.h"
#include "agent/vulkan/clock.h"
#include "agent/vulkan/labels.h"
#include "agent/vulkan/turn.h"

namespace warpglass::agent::vulkan {

// A run of command buffers, none of which occurs twice. One command buffer of ours ahead of it
// clears timestamps and counters, and one behind it brings them home.
class Leg {
 public:
  struct Run {
    std::shared_ptr<Recording> recording;
    std::uint32_t name = 0;
    bool is_counted = false;
    std::unique_ptr<Turn> turn;
    // Whether --launches took each of its shaders' launches. Empty under a sample, which takes all.
    std::vector<bool> chosen;
  };
  // How a submit's commands are recorded.
  struct Log {
    Labels& labels;
    std::uint64_t call;  // 0 if they are not.
    std::uint32_t queue;
    std::uint64_t now_ns;
  };

  explicit Leg(Device& device) : device_(device) {}

  bool overlaps(Recording& recording) const;
  void add(Run run);
  const std::vector<Run>& runs() const { return runs_; }
  bool has_counters() const { return !parts_.empty(); }
  bool has_stamps() const { return stamps_ > 0; }

  // After the last `add`. Throws base::Error.
  void find_home();
  void record_clearing(VkCommandBuffer buffer) const;
  void record_homecoming(VkCommandBuffer buffer) const;
  // Whether no later submit can write its queries again before the host has read them.
  bool runs_once() const;
  // In the place of those two, the host may do this before the submit, and then reads them too.
  void reset_stamps();
  // Once the device is done.
  void fetch_stamps() const;

  // Once the driver has taken it. Returns whether a twin runs.
  bool write_commands(const Log& log);
  // Once the device is done, or has failed with `status`.
  void write_results(Clock& clock, std::uint64_t submit_ns, VkResult status) const;

 private:
  struct Place {
    std::size_t first_stamp = 0;
    std::size_t first_part = 0;
    std::uint32_t runs = 0;
    std::uint32_t written = 0;
    bool is_counted = false;
  };
  struct Stamp {
    std::uint64_t ticks;
    std::uint64_t is_available;
  };
  struct Timed {
    std::uint64_t command;
    const Stamp* start;
    const Stamp* end;
    const Turn* turn;
  };
  struct Walk;
  enum class Queries : std::uint8_t { taken, written };

  Stamp* stamps() const { return reinterpret_cast<Stamp*>(home_->host + stamps_offset_); }
  // Calls `visit` with a pool, the first of some neighbouring queries, their number, and their
  // place.
  void for_each_stretch(Queries which, const auto& visit) const;
  void write_steps(const Recording& recording, Walk& walk);
  void write_launch(const Step& step, const Place& place, Walk& walk);
  void write_command(wire::CommandRecord command, const Step& step, const Place& place, Walk& walk);

  Device& device_;
  std::vector<Run> runs_;
  std::unordered_map<const Recording*, Place> places_;
  std::size_t stamps_ = 0;
  std::vector<BufferPart> parts_;
  std::vector<Region> heads_;  // By part.
  MemoryPool::Loan home_;
  std::size_t stamps_offset_ = 0;
  bool is_read_by_host_ = false;
  std::vector<Timed> timed_;
};

}  // namespace warpglass::agent::vulkan

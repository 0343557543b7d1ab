// What a command buffer holds, from one vkBeginCommandBuffer to the next.
#pragma once

#include "agent/vulkan/pipeline.h"
#include "wire/probe_buffer.h"

namespace warpglass::agent::vulkan {

inline constexpr std::uint32_t kNoStamp = UINT32_MAX;

struct Step {
  enum class Type : std::uint8_t { command, secondary, label_begin, label_end, mark };

  Type type = Type::command;
  wire::CommandKind kind = wire::CommandKind::other;
  std::uint32_t name = 0;  // Of a label, or of what a command works on.
  std::uint64_t bytes = 0;
  std::uint32_t start = kNoStamp;
  std::uint32_t end = kNoStamp;

  Pipeline* pipeline = nullptr;
  wire::LaunchShape shape;
  bool knows_its_lanes = false;
  bool has_offset = false;                // Its first group is not number 0.
  const Pipeline::Form* twins = nullptr;  // Those that the counted form runs.
  std::uint32_t index = 0;  // Of the secondary, or of the first of the launch's heads.
};

// Where one twin of one launch keeps its counters and its control.
struct Head {
  const ShaderTwin* twin = nullptr;
  Region region;
  wire::LaunchShape shape;  // A guess where only the launch itself tells.
};

// Hands out neighbouring parts of a few loans.
class Arena {
 public:
  struct Block {
    MemoryPool::Loan loan;
    std::size_t used = 0;
    std::vector<std::uint64_t> words;  // What it must hold, if not zeros.
  };

  // Throws base::Error.
  Region take(MemoryPool& pool, std::size_t bytes);
  Region take(MemoryPool& pool, std::span<const std::uint64_t> words);
  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
};

struct Recording {
  explicit Recording(Device& parent) : device(parent) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { device.queries.give_back(queries); }

  // Calls `visit` for this one and, as often as it runs them, its secondaries.
  void for_each_recording(const auto& visit) {
    visit(*this);
    for (const auto& each : secondaries) each->for_each_recording(visit);
  }

  Device& device;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<Recording>> secondaries;
  std::vector<std::shared_ptr<Pipeline>> pipelines;
  std::vector<QueryPool::Block> queries;
  std::uint32_t stamps = 0;  // The queries in use, and the gaps among them.
  bool may_overlap_itself = false;
  bool runs_once = false;

  // Its shaders, once for each size of dispatch. A sample takes or leaves a whole command buffer.
  struct Candidate {
    Shader* shader;
    wire::LaunchShape shape;
  };
  std::vector<Candidate> candidates;
  VkCommandBuffer counted_form = nullptr;
  std::optional<base::Error> obstacle;  // Why it has none; empty if none seemed worth recording.
  std::vector<Head> heads;
  Arena counters;
  Arena tables;

  std::atomic<std::uint32_t> submits{0};
  // These are kept by each Turn.
  std::mutex mutex;
  std::map<Queue*, std::uint32_t> unfinished;  // Its runs.
  std::atomic<std::uint64_t> clashes{0};
};

}  // namespace warpglass::agent::vulkan

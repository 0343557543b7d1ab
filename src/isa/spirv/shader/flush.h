// How a shader's counts get to its buffer.
#pragma once

#include "isa/spirv/counting.h"
#include "isa/spirv/shader/buffer_finder.h"

namespace warpglass::isa::spirv {

wire::CounterLayout shader_layout_for(std::size_t counters, wire::Stage stage);

class ShaderFlush {
 public:
  ShaderFlush(const Counting& counting, const BufferFinder& finder, wire::Stage stage,
              const wire::ShaderTarget& target, const Scope& scope)
      : counting_(counting), finder_(finder), stage_(stage), target_(target), scope_(scope) {}

  // Straight code, after the counters are cleared: counts the lane's start.
  void start(WordCode& code) const;
  // Adds the lane's counts to the buffer, and clears them.
  void write(WordCode& code) const;

 private:
  Id shard(WordCode& code) const;
  void add_to_buffer(WordCode& code, std::size_t counter, Id amount) const;
  void flush(WordCode& code, std::size_t counter) const;

  const Counting& counting_;
  const BufferFinder& finder_;
  wire::Stage stage_;
  wire::ShaderTarget target_;
  Scope scope_;
};

}  // namespace warpglass::isa::spirv

#include "engine/twin.h"
#include "wire/archive.h"

// The kernel model is public, so it lists its members for the archive here rather than itself.
namespace warpglass::wire {

template <>
struct Fields<MemoryAccess> {
  static auto of(auto& self) {
    return std::tie(self.kind, self.space, self.bytes, self.has_address);
  }
};

template <>
struct Fields<ValueShape> {
  static auto of(auto& self) { return std::tie(self.type, self.width); }
};

template <>
struct Fields<SourceFile> {
  static auto of(auto& self) { return std::tie(self.path, self.text, self.is_system); }
};

template <>
struct Fields<SourceLine> {
  static auto of(auto& self) { return std::tie(self.file, self.line); }
};

template <>
struct Fields<Guard> {
  static auto of(auto& self) { return std::tie(self.condition, self.negated); }
};

template <>
struct Fields<Instruction> {
  static auto of(auto& self) {
    return std::tie(self.id, self.block, self.address, self.opcode, self.text, self.op_class,
                    self.type, self.width, self.flops, self.accesses, self.guard, self.inline_stack,
                    self.flops_are_known, self.value);
  }
};

template <>
struct Fields<Block> {
  static auto of(auto& self) {
    return std::tie(self.id, self.function, self.first, self.size, self.callee, self.regroups,
                    self.calls_by_pointer, self.calls_outside);
  }
};

template <>
struct Fields<Edge> {
  static auto of(auto& self) { return std::tie(self.from, self.to, self.kind, self.follows_guard); }
};

template <>
struct Fields<Function> {
  static auto of(auto& self) {
    return std::tie(self.name, self.entry, self.is_rare, self.is_called_by_pointer);
  }
};

template <>
struct Fields<Kernel> {
  static auto of(auto& self) {
    return std::tie(self.name, self.isa, self.level, self.warp_size, self.files, self.functions,
                    self.blocks, self.edges, self.instructions, self.has_clock, self.warp_slots);
  }
};

template <>
struct Fields<engine::TwinManifest> {
  static auto of(auto& self) {
    return std::tie(self.kernel, self.original_code, self.counters, self.recording,
                    self.counts_flow, self.settings, self.tools);
  }
};

}  // namespace warpglass::wire

namespace warpglass::engine {

std::string encode_manifest(const TwinManifest& manifest) {
  return wire::encode(manifest);
}

TwinManifest decode_manifest(std::string_view bytes) {
  return wire::decode<TwinManifest>(bytes);
}

}  // namespace warpglass::engine

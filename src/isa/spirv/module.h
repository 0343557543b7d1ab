// A SPIR-V module in a form that is easy to edit.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace warpglass::isa::spirv {

using Id = std::uint32_t;
using Words = std::vector<std::uint32_t>;

inline constexpr std::uint32_t kVersion1_3 = 0x10300;
inline constexpr std::uint32_t kVersion1_4 = 0x10400;
inline constexpr std::uint32_t kVersion1_6 = 0x10600;

struct Op {
  spv::Op code = spv::OpNop;
  Id type = 0;    // 0 where the instruction has none.
  Id result = 0;  // Likewise.
  Words operands;
  // The next two describe an instruction as it was parsed; edits do not keep them up.
  std::vector<Id> uses;      // The ids among `type` and `operands`.
  std::uint32_t offset = 0;  // Words from the start of the binary.
};

struct Block {
  Id label = 0;
  std::vector<Op> ops;  // Never empty: the last ends the block.
};

struct Function {
  Op head;
  std::vector<Op> parameters;
  std::vector<Block> blocks;  // None for an imported function.

  Id id() const { return head.result; }
};

struct Module {
  std::uint32_t version = 0;
  std::uint32_t generator = 0;
  Id bound = 1;
  // The sections, in the order of the binary.
  std::vector<Op> preamble;  // Capabilities, extensions, instruction sets and the memory model.
  std::vector<Op> entry_points;
  std::vector<Op> execution_modes;
  std::vector<Op> names;  // With the source language.
  std::vector<Op> decorations;
  std::vector<Op> globals;  // Types, constants and variables.
  std::vector<Function> functions;

  Id new_id() { return bound++; }
  std::uint32_t address_bits() const;
  // As opposed to an OpenCL kernel: its pointers are no numbers, and its branches are structured.
  bool is_shader() const;
  bool has_vulkan_memory_model() const;
  // A search, which throws base::Error if there is none. Definitions and Builder have an index.
  const Function& function(Id id) const;
  Function& function(Id id);
};

// Finds the decorations and the name of an id. It lasts until the module is edited.
class Annotations {
 public:
  explicit Annotations(const Module& module);

  // Both are null if there is none.
  const Op* decoration(Id target, spv::Decoration kind) const;
  const Op* decoration(Id structure, std::size_t member, spv::Decoration kind) const;
  // The name under which `id` is imported or exported, else its debug name, else nothing.
  std::string name_of(Id id) const;

 private:
  static constexpr std::size_t kWhole = SIZE_MAX;

  std::map<std::tuple<Id, std::size_t, std::uint32_t>, const Op*> decorations_;
  std::unordered_map<Id, const Op*> names_;
};

// Finds the instruction that defines an id. It lasts until the module is edited.
class Definitions : public Annotations {
 public:
  explicit Definitions(const Module& module);

  // Throws base::Error if there is none.
  const Op& operator[](Id id) const;
  const Op& type_of(Id value) const { return (*this)[(*this)[value].type]; }
  const Function& function(Id id) const;
  // The pointer that this one was made from by offsets, and in a kernel by casts; or else itself.
  Id root_of(Id pointer) const;
  // How many variables in shared memory have a lower id.
  std::size_t shared_variables_before(Id variable) const;

 private:
  void note_root(const Op& op, bool is_shader);

  std::unordered_map<Id, const Op*> ops_;
  std::unordered_map<Id, const Function*> functions_;
  std::unordered_map<Id, Id> roots_;
  std::vector<Id> shared_variables_;  // Sorted.
};

// The literal string that starts at `words[first]`.
std::string string_at(std::span<const std::uint32_t> words, std::size_t first);
void append_string(Words& words, std::string_view text);

// The places among a block's last operands that name the blocks that may follow it.
std::vector<std::size_t> target_operands(const Op& terminator);
// Each of those blocks once.
std::vector<Id> successors(const Block& block);

// Whether the lane does nothing that counts after this instruction, in whichever function.
bool ends_lane(const Op& op);
// Whether the shaders that it calls decide if the lane goes on.
inline bool may_end_lane(const Op& op) {
  return op.code == spv::OpReportIntersectionKHR;
}

// Calls `visit` for each instruction of a function but its labels.
template <typename FunctionType, typename Visit>
void for_each_op(FunctionType& function, Visit visit) {
  visit(function.head);
  for (auto& parameter : function.parameters) visit(parameter);
  for (auto& block : function.blocks) {
    for (auto& op : block.ops) visit(op);
  }
}

}  // namespace warpglass::isa::spirv

#include "isa/common/flow_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "isa/limits.h"

namespace warpglass::isa {
namespace {

using Flow = Listed::Flow;

class FlowBuilder {
 public:
  FlowBuilder(std::span<const Listed> listed, MachineKernel& kernel)
      : listed_(listed), kernel_(kernel), code_(kernel.code) {}

  void build(std::uint64_t entry, const std::map<std::uint64_t, std::string>& names) {
    function_at(index_at(entry));
    for (FunctionId id = 0; id < entries_.size(); ++id) {
      const std::uint64_t address = listed_[entries_[id]].instruction.address;
      const auto name = names.find(address);
      code_.functions.push_back(
          {name != names.end() ? name->second : fmt::format("function_{:x}", address)});
      add_function(id);
    }
    code_.functions[0].name = code_.name;
  }

 private:
  std::optional<std::size_t> find(std::uint64_t address) const {
    const auto found = std::ranges::lower_bound(
        listed_, address, {}, [](const Listed& each) { return each.instruction.address; });
    if (found == listed_.end() || found->instruction.address != address) return std::nullopt;
    return found - listed_.begin();
  }

  std::size_t index_at(std::uint64_t address) const {
    if (const auto index = find(address)) return *index;
    throw base::Error(fmt::format("it has no instruction at {:#x}, where control goes", address));
  }

  FunctionId function_at(std::size_t index) {
    const auto [found, is_new] = functions_.try_emplace(index, entries_.size());
    if (is_new) entries_.push_back(index);
    return found->second;
  }

  bool goes_on(std::size_t index) const {
    const Listed& each = listed_[index];
    return index + 1 < listed_.size() &&
           (each.flow == Flow::on || each.flow == Flow::call || each.is_conditional);
  }

  std::set<std::size_t> block_starts(std::size_t entry) const {
    std::set<std::size_t> starts;
    for (std::vector<std::size_t> pending{entry}; !pending.empty();) {
      std::size_t index = pending.back();
      pending.pop_back();
      if (!starts.insert(index).second) continue;
      while (listed_[index].flow == Flow::on && goes_on(index) && !starts.contains(index + 1))
        ++index;
      const Listed& last = listed_[index];
      if (last.flow == Flow::jump && last.target) pending.push_back(index_at(*last.target));
      if (goes_on(index)) pending.push_back(index + 1);
    }
    return starts;
  }

  void add_function(FunctionId function) {
    std::map<std::size_t, BlockId> blocks;
    for (const std::size_t start : block_starts(entries_[function])) {
      blocks.emplace(start, code_.blocks.size() + blocks.size());
    }
    code_.functions[function].entry = blocks.at(entries_[function]);
    for (const auto& [start, id] : blocks) {
      const auto first = static_cast<InstructionId>(code_.instructions.size());
      std::size_t index = start;
      for (;; ++index) {
        add_instruction(listed_[index], id);
        if (listed_[index].flow != Flow::on || !goes_on(index) || blocks.contains(index + 1)) break;
      }
      code_.blocks.push_back({id, function, first, static_cast<std::uint32_t>(index + 1 - start)});
      add_edges(index, id, blocks);
    }
  }

  void add_instruction(const Listed& listed, BlockId block) {
    kInstructionLimit.check(code_.instructions.size() + 1);
    Instruction& added = code_.instructions.emplace_back(listed.instruction);
    added.id = static_cast<InstructionId>(code_.instructions.size() - 1);
    added.block = block;
    kernel_.operations.push_back(listed.operation);
  }

  void add_edges(std::size_t index, BlockId id, const std::map<std::size_t, BlockId>& blocks) {
    const Listed& last = listed_[index];
    if (last.flow == Flow::call) {
      const auto callee = last.target ? find(*last.target) : std::nullopt;
      if (callee) code_.blocks[id].callee = function_at(*callee);
      code_.blocks[id].calls_outside = !callee;
    }
    if (last.flow == Flow::jump && last.target) {
      code_.edges.push_back({id, blocks.at(index_at(*last.target)), EdgeKind::branch});
    } else if (last.flow == Flow::jump || last.flow == Flow::ret) {
      code_.edges.push_back({id, std::nullopt, EdgeKind::ret});
    } else if (last.flow == Flow::exit || !goes_on(index)) {
      code_.edges.push_back({id, std::nullopt, EdgeKind::exit});
    }
    if (goes_on(index)) code_.edges.push_back({id, blocks.at(index + 1)});
  }

  std::span<const Listed> listed_;
  MachineKernel& kernel_;
  Kernel& code_;
  std::vector<std::size_t> entries_;
  std::map<std::size_t, FunctionId> functions_;
};

}  // namespace

void build_flow(std::span<const Listed> listed, std::uint64_t entry,
                const std::map<std::uint64_t, std::string>& names, MachineKernel& kernel) {
  kernel.code.warp_size = kernel.allocation.warp_size;
  FlowBuilder(listed, kernel).build(entry, names);
}

}  // namespace warpglass::isa

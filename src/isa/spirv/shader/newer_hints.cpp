#include "isa/spirv/shader/newer_hints.h"

#include <algorithm>
#include <unordered_set>

#include "isa/spirv/binary.h"
#include "isa/spirv/normalize.h"

namespace warpglass::isa::spirv {
namespace {

// SPV_KHR_float_controls2 and SPV_KHR_maximal_reconvergence.
constexpr std::uint32_t kFloatControls2 = 6029;
constexpr std::uint32_t kFastMathDefault = 6028;
constexpr std::uint32_t kMaximallyReconverges = 6023;

bool is_newer(const RawOp& op) {
  const auto has = [&](spv::Op code, std::size_t place, std::uint32_t word) {
    return op.code == code && op.words.size() > place && op.words[place] == word;
  };
  return has(spv::OpCapability, 0, kFloatControls2) ||
         has(spv::OpExecutionModeId, 1, kFastMathDefault) ||
         has(spv::OpExecutionMode, 1, kMaximallyReconverges) ||
         has(spv::OpDecorate, 1, spv::DecorationFPFastMathMode);
}

void append(std::string& bytes, std::span<const std::uint32_t> words) {
  bytes.append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
}

}  // namespace

std::string NewerHints::take_from(std::string_view bytes) {
  const Words binary = to_words(bytes);
  const std::span all(binary);
  std::string rest;
  std::size_t done = 0;
  for (const RawOp& op : split_ops(binary)) {
    if (!is_newer(op)) continue;
    ops_.push_back({op.code, 0, 0, {op.words.begin(), op.words.end()}});
    append(rest, all.subspan(done, op.offset - done));
    done = op.offset + 1 + op.words.size();
  }
  append(rest, all.subspan(done));
  return rest;
}

std::vector<Id> NewerHints::uses() const {
  std::vector<Id> ids;
  for (const Op& op : ops_) {
    if (op.code == spv::OpExecutionModeId)
      ids.insert(ids.end(), op.operands.begin() + 2, op.operands.end());
  }
  return ids;
}

void NewerHints::put_into(Module& module) const {
  std::unordered_set<Id> defined;
  for (const Op& op : module.globals) defined.insert(op.result);
  for (const Function& function : module.functions)
    for_each_op(function, [&](const Op& op) { defined.insert(op.result); });
  for (const Op& op : ops_) {
    if (op.code == spv::OpCapability) {
      module.preamble.insert(module.preamble.begin(), op);
    } else if (op.code == spv::OpDecorate) {
      if (defined.contains(op.operands[0])) module.decorations.push_back(op);
    } else if (op.operands[0] == entry_function(module)) {
      module.execution_modes.push_back(op);
    }
  }
}

std::string NewerHints::bytes() const {
  std::string all;
  for (const Op& op : ops_) append(all, op.operands);
  return all;
}

}  // namespace warpglass::isa::spirv

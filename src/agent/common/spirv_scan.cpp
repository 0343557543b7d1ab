#include "agent/common/spirv_scan.h"

#include <algorithm>
#include <cstring>
#include <spirv/unified1/spirv.hpp>

namespace warpglass::agent {
namespace {

constexpr std::size_t kSpirvWordBytes = 4;
constexpr std::size_t kHeaderBytes = 5 * kSpirvWordBytes;

struct Declaration {
  std::string_view bytes;

  std::uint32_t operator[](std::size_t index) const {
    std::uint32_t word = 0;
    if ((index + 1) * kSpirvWordBytes <= bytes.size())
      std::memcpy(&word, &bytes[index * kSpirvWordBytes], kSpirvWordBytes);
    return word;
  }
  std::uint32_t code() const { return (*this)[0] & spv::OpCodeMask; }
  std::string_view text(std::size_t index) const {
    const std::string_view rest = bytes.substr(std::min(index * kSpirvWordBytes, bytes.size()));
    return rest.substr(0, rest.find('\0'));
  }
};

// Those ahead of the first function.
void for_each_declaration(std::string_view module, const auto& visit) {
  for (module.remove_prefix(std::min(kHeaderBytes, module.size()));
       module.size() >= kSpirvWordBytes;) {
    const Declaration each{
        module.substr(0, (Declaration{module}[0] >> spv::WordCountShift) * kSpirvWordBytes)};
    if (each.bytes.empty() || each.code() == spv::OpFunction) return;
    visit(each);
    module.remove_prefix(each.bytes.size());
  }
}

}  // namespace

std::string source_name_in(std::string_view module) {
  std::map<std::uint32_t, std::string_view> strings;
  std::string_view path;
  std::uint32_t debug_set = 0;
  for_each_declaration(module, [&](const Declaration& each) {
    constexpr std::uint32_t kDebugSource = 35;
    if (each.code() == spv::OpString) strings[each[1]] = each.text(2);
    if (each.code() == spv::OpExtInstImport &&
        each.text(2).starts_with("NonSemantic.Shader.DebugInfo"))
      debug_set = each[1];
    if (!path.empty()) return;
    if (each.code() == spv::OpSource) path = strings[each[3]];
    if (each.code() == spv::OpExtInst && each[3] == debug_set && each[4] == kDebugSource)
      path = strings[each[5]];
  });
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

std::array<std::uint32_t, 3> group_size_in(
    std::string_view module, std::string_view entry,
    std::span<const wire::SpecializationConstant> constants) {
  std::uint32_t function = 0;
  std::uint32_t marked = 0;
  std::array<std::uint32_t, 3> size{};
  bool holds_ids = false;
  std::map<std::uint32_t, std::uint32_t> values;
  for_each_declaration(module, [&](const Declaration& each) {
    const std::uint32_t code = each.code();
    const bool is_mode = code == spv::OpExecutionMode || code == spv::OpExecutionModeId;
    if (code == spv::OpEntryPoint && each[1] == spv::ExecutionModelGLCompute &&
        each.text(3) == entry) {
      function = each[2];
    } else if (is_mode && each[1] == function &&
               (each[2] == spv::ExecutionModeLocalSize ||
                each[2] == spv::ExecutionModeLocalSizeId)) {
      size = {each[3], each[4], each[5]};
      holds_ids = code == spv::OpExecutionModeId;
    } else if (code == spv::OpDecorate && each[2] == spv::DecorationBuiltIn &&
               each[3] == spv::BuiltInWorkgroupSize) {
      marked = each[1];
    } else if (code == spv::OpDecorate && each[2] == spv::DecorationSpecId) {
      const auto given = std::ranges::find(constants, each[3], &wire::SpecializationConstant::id);
      if (given != constants.end()) values[each[1]] = Declaration{given->value}[0];
    } else if (code == spv::OpConstant || code == spv::OpSpecConstant) {
      values.try_emplace(each[2], each[3]);
    } else if ((code == spv::OpConstantComposite || code == spv::OpSpecConstantComposite) &&
               each[2] == marked) {
      size = {each[3], each[4], each[5]};
      holds_ids = true;
    }
  });
  for (std::uint32_t& side : size) side = holds_ids ? values[side] : side;
  return std::ranges::count(size, 0U) == 0 ? size : std::array<std::uint32_t, 3>{};
}

std::map<std::uint32_t, std::size_t> constant_sizes_in(std::string_view module) {
  std::map<std::uint32_t, std::uint32_t> ids;  // These two by result.
  std::map<std::uint32_t, std::size_t> type_bytes;
  std::map<std::uint32_t, std::size_t> sizes;
  for_each_declaration(module, [&](const Declaration& each) {
    const std::uint32_t code = each.code();
    if (code == spv::OpDecorate && each[2] == spv::DecorationSpecId) ids[each[1]] = each[3];
    if (code == spv::OpTypeBool) type_bytes[each[1]] = 1;
    if (code == spv::OpTypeInt || code == spv::OpTypeFloat)
      type_bytes[each[1]] = std::min<std::size_t>(each[2] / 8, 8);
    if (code >= spv::OpSpecConstantTrue && code <= spv::OpSpecConstant && ids.contains(each[2]))
      sizes[ids[each[2]]] = type_bytes[each[1]];
  });
  return sizes;
}

}  // namespace warpglass::agent

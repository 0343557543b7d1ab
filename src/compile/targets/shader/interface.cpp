#include "compile/targets/shader/interface.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/spelling.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/extent.h"

namespace warpglass::compile::shader {
namespace {

using namespace isa::spirv;

class Reflection {
 public:
  explicit Reflection(const Module& module) : module_(module), definitions_(module) {}

  Interface read(const std::string& name) && {
    const Op& entry = entry_named(name);
    result_.entry = string_at(entry.operands, 2);
    result_.stage = stage_of(entry.operands[0]);
    for (const Op& mode : module_.execution_modes) {
      if (mode.operands[0] != entry.operands[1] || mode.operands.size() != 5) continue;
      for (std::size_t axis = 0; axis < result_.group.size(); ++axis) {
        const Id size = mode.operands[2 + axis];
        result_.group.at(axis) = mode.code == spv::OpExecutionModeId ? constant(size) : size;
      }
    }
    for (const Op& global : module_.globals) {
      if (global.code == spv::OpVariable) add_variable(global, entry);
    }
    return std::move(result_);
  }

 private:
  const Op& entry_named(const std::string& name) const {
    std::vector<std::string> names;
    for (const Op& entry : module_.entry_points) {
      if (names.emplace_back(string_at(entry.operands, 2)) == name || name.empty()) return entry;
    }
    throw base::Error(
        fmt::format("it has no entry point '{}', only {}", name, base::list_of(names, "and")));
  }

  static VkShaderStageFlagBits stage_of(std::uint32_t model) {
    if (model == spv::ExecutionModelVertex) return VK_SHADER_STAGE_VERTEX_BIT;
    if (model == spv::ExecutionModelFragment) return VK_SHADER_STAGE_FRAGMENT_BIT;
    if (model == spv::ExecutionModelGLCompute) return VK_SHADER_STAGE_COMPUTE_BIT;
    throw base::Error("only compute, vertex and fragment shaders can be analysed");
  }

  std::uint32_t constant(Id id) const {
    return definitions_[id].operands.empty() ? 1 : definitions_[id].operands[0];
  }

  std::optional<std::uint32_t> decoration(Id target, spv::Decoration kind) const {
    const Op* found = definitions_.decoration(target, kind);
    return found != nullptr ? std::optional(found->operands.back()) : std::nullopt;
  }

  void add_variable(const Op& variable, const Op& entry) {
    const std::uint32_t storage = variable.operands[0];
    const Op& type = definitions_[definitions_[variable.type].operands[1]];
    if (const auto binding = decoration(variable.result, spv::DecorationBinding)) {
      const bool is_array = type.code == spv::OpTypeArray || type.code == spv::OpTypeRuntimeArray;
      result_
          .sets[decoration(variable.result, spv::DecorationDescriptorSet).value_or(0)][*binding] = {
          *binding, descriptor_of(is_array ? definitions_[type.operands[0]] : type, storage),
          type.code == spv::OpTypeArray ? constant(type.operands[1]) : 1, VK_SHADER_STAGE_ALL};
    }
    const auto location = decoration(variable.result, spv::DecorationLocation);
    if (!location || std::ranges::count(entry.uses, variable.result) == 0) return;
    Varying first{.location = *location,
                  .is_flat = decoration(variable.result, spv::DecorationFlat).has_value()};
    add_varyings(type, first, storage == spv::StorageClassInput ? result_.inputs : result_.outputs);
  }

  VkDescriptorType descriptor_of(const Op& type, std::uint32_t storage) const {
    if (type.code == spv::OpTypeSampler) return VK_DESCRIPTOR_TYPE_SAMPLER;
    const Op& image = type.code == spv::OpTypeSampledImage ? definitions_[type.operands[0]] : type;
    if (image.code != spv::OpTypeImage) {
      const bool is_storage = storage != spv::StorageClassUniform ||
                              decoration(type.result, spv::DecorationBufferBlock);
      return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }
    const bool is_storage = image.operands[5] == 2;
    if (image.operands[1] == spv::DimBuffer) {
      return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                        : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    }
    if (type.code == spv::OpTypeSampledImage) return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  }

  // Each vector takes a location.
  void add_varyings(const Op& type, Varying& next, std::vector<Varying>& all) const {
    constexpr std::size_t kMostLocations = 32;
    if (type.code == spv::OpTypeStruct) {
      for (const Id member : type.operands) add_varyings(definitions_[member], next, all);
    } else if (type.code == spv::OpTypeArray || type.code == spv::OpTypeMatrix) {
      const std::uint32_t count =
          type.code == spv::OpTypeArray ? constant(type.operands[1]) : type.operands[1];
      for (std::uint32_t i = 0; i < count && all.size() < kMostLocations; ++i)
        add_varyings(definitions_[type.operands[0]], next, all);
    } else {
      const bool is_vector = type.code == spv::OpTypeVector;
      const Op& element = is_vector ? definitions_[type.operands[0]] : type;
      next.components = is_vector ? type.operands[1] : 1;
      next.prefix = element.code != spv::OpTypeInt ? "" : element.operands[1] != 0 ? "i" : "u";
      // Components of one location may be variables of their own.
      const auto shared = std::ranges::find(all, next.location, &Varying::location);
      if (shared != all.end()) shared->components = 4;
      if (shared == all.end()) all.push_back(next);
      ++next.location;
    }
  }

  const Module& module_;
  Definitions definitions_;
  Interface result_;
};

std::string type_name(const Varying& varying) {
  if (varying.components > 1) return fmt::format("{}vec{}", varying.prefix, varying.components);
  return varying.prefix.empty() ? "float" : varying.prefix == "i" ? "int" : "uint";
}

}  // namespace

Interface interface_of(std::string_view spirv, const std::string& entry) {
  const Module module = parse(to_words(spirv));
  check_extent(module);
  if (const std::string fault = find_fault(spirv); !fault.empty())
    throw base::Error("it is not valid SPIR-V: " + fault);

  return Reflection(module).read(entry);
}

std::string partner_of(const Interface& shader) {
  const bool feeds = shader.stage == VK_SHADER_STAGE_FRAGMENT_BIT;
  std::string text = feeds ? "#version 450\nlayout(location = 0) in vec4 seed;\n"
                           : "#version 450\nlayout(location = 0) out vec4 sum;\n";
  std::string body = feeds ? "gl_Position = seed;" : "sum = vec4(0);";
  for (const Varying& each : feeds ? shader.inputs : shader.outputs) {
    const std::string type = type_name(each);
    text +=
        fmt::format("layout(location = {0}) {1} {2} {3} v{0};\n", each.location,
                    each.is_flat || !each.prefix.empty() ? "flat" : "", feeds ? "out" : "in", type);
    body +=
        feeds ? fmt::format("v{0} = {1}(seed * {0}.5);", each.location, type)
              : fmt::format("sum += vec4(v{}.{});", each.location,
                            std::string("xyzw", each.components).append(4 - each.components, 'x'));
  }
  return text + "void main() {" + body + "}\n";
}

}  // namespace warpglass::compile::shader

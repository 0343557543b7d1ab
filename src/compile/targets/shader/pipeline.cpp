// The process ends with its one pipeline, so nothing is destroyed.
#include "compile/targets/shader/pipeline.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "isa/spirv/binary.h"

namespace warpglass::compile::shader {
namespace {

constexpr std::uint32_t kPushConstantBytes = 128;
constexpr VkPipelineCreateFlags kCapture =
    VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
    VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;

#define WARPGLASS_VULKAN(name) reinterpret_cast<PFN_##name>(find(#name))

void check(VkResult result, const char* action) {
  if (result < VK_SUCCESS)
    throw base::Error(fmt::format("it could not {}: error {}", action, static_cast<int>(result)));
}

template <typename Item>
std::vector<Item> all_of(VkStructureType type, const auto& list) {
  std::uint32_t count = 0;
  check(list(&count, nullptr), "describe the pipeline");
  std::vector<Item> items(count, Item{type});
  check(list(&count, items.data()), "describe the pipeline");
  return items;
}

VkFormat format_of(const Varying& varying) {
  // Each number of components has three formats in a row.
  const std::uint32_t kind = varying.prefix == "u" ? 0 : varying.prefix == "i" ? 1 : 2;
  return static_cast<VkFormat>(VK_FORMAT_R32_UINT + 3 * (varying.components - 1) + kind);
}

class Driver {
 public:
  Driver() {
    void* library = dlopen("libvulkan_radeon.so", RTLD_NOW);
    if (library == nullptr)
      throw base::Error("it is not installed; install the package mesa-vulkan-drivers");
    find_ =
        reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vk_icdGetInstanceProcAddr"));
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application};
    check(WARPGLASS_VULKAN(vkCreateInstance)(&instance, nullptr, &instance_), "start");
    std::uint32_t count = 1;
    VkPhysicalDevice card = nullptr;
    check(WARPGLASS_VULKAN(vkEnumeratePhysicalDevices)(instance_, &count, &card),
          "pose as the card");
    if (card == nullptr) throw base::Error("it could not pose as the card");
    const char* extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo device{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                    .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queue,
                                    .enabledExtensionCount = 1,
                                    .ppEnabledExtensionNames = &extension};
    check(WARPGLASS_VULKAN(vkCreateDevice)(card, &device, nullptr, &device_), "make a device");
  }

  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, std::string_view spirv,
                                        const char* entry) const {
    const isa::spirv::Words words = isa::spirv::to_words(spirv);
    const VkShaderModuleCreateInfo module{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                          .codeSize = spirv.size(),
                                          .pCode = words.data()};
    VkPipelineShaderStageCreateInfo made{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = kind,
        .pName = entry};
    check(WARPGLASS_VULKAN(vkCreateShaderModule)(device_, &module, nullptr, &made.module),
          "read the module");
    return made;
  }

  VkPipeline compute(const Interface& shader, const VkPipelineShaderStageCreateInfo& stage) const {
    const VkComputePipelineCreateInfo wanted{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = kCapture,
        .stage = stage,
        .layout = layout_of(shader)};
    VkPipeline made = nullptr;
    check(WARPGLASS_VULKAN(vkCreateComputePipelines)(device_, nullptr, 1, &wanted, nullptr, &made),
          "make a pipeline");
    return made;
  }

  VkPipeline graphics(const Interface& shader,
                      const std::array<VkPipelineShaderStageCreateInfo, 2>& stages) const {
    const bool is_vertex = shader.stage == VK_SHADER_STAGE_VERTEX_BIT;
    const std::vector<Varying> one(1);
    std::vector<VkVertexInputAttributeDescription> attributes;
    for (const Varying& each : is_vertex ? shader.inputs : one)
      attributes.push_back({each.location, 0, format_of(each), 16 * each.location});
    std::vector<VkFormat> colours;
    for (const Varying& each : is_vertex ? one : shader.outputs) {
      colours.resize(std::max<std::size_t>(colours.size(), each.location + 1));
      colours[each.location] =
          each.prefix.empty() ? VK_FORMAT_R8G8B8A8_UNORM : format_of({.prefix = each.prefix});
    }
    const auto count = static_cast<std::uint32_t>(colours.size());
    const VkVertexInputBindingDescription binding{.stride = 512};
    const VkPipelineVertexInputStateCreateInfo vertices{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        nullptr,
        0,
        1,
        &binding,
        static_cast<std::uint32_t>(attributes.size()),
        attributes.data()};
    const VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport port{0, 0, 1, 1, 0, 1};
    const VkRect2D scissor{{}, {1, 1}};
    const VkPipelineViewportStateCreateInfo view{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &port, 1, &scissor};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const std::vector<VkPipelineColorBlendAttachmentState> masks(count, {.colorWriteMask = 0xf});
    const VkPipelineColorBlendStateCreateInfo blend{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = count,
        .pAttachments = masks.data()};
    const VkPipelineRenderingCreateInfo rendering{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .colorAttachmentCount = count,
        .pColorAttachmentFormats = colours.data()};
    const VkGraphicsPipelineCreateInfo wanted{
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &rendering,
        .flags = kCapture,
        .stageCount = 2,
        .pStages = stages.data(),
        .pVertexInputState = &vertices,
        .pInputAssemblyState = &assembly,
        .pViewportState = &view,
        .pRasterizationState = &raster,
        .pMultisampleState = &samples,
        .pColorBlendState = &blend,
        .layout = layout_of(shader)};
    VkPipeline made = nullptr;
    check(WARPGLASS_VULKAN(vkCreateGraphicsPipelines)(device_, nullptr, 1, &wanted, nullptr, &made),
          "make a pipeline");
    return made;
  }

  std::string describe(VkPipeline pipeline, VkShaderStageFlagBits stage) const {
    const VkPipelineInfoKHR whole{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline};
    const auto parts = all_of<VkPipelineExecutablePropertiesKHR>(
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR, [&](auto... list) {
          return WARPGLASS_VULKAN(vkGetPipelineExecutablePropertiesKHR)(device_, &whole, list...);
        });
    const auto own =
        std::ranges::find_if(parts, [&](const auto& each) { return (each.stages & stage) != 0; });
    if (own == parts.end()) throw base::Error("it left the shader out, as that has no effect");
    const VkPipelineExecutableInfoKHR part{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                           pipeline,
                                           static_cast<std::uint32_t>(own - parts.begin())};
    std::string text = fmt::format("lanes={}\n", own->subgroupSize);
    for (const auto& each : all_of<VkPipelineExecutableStatisticKHR>(
             VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR, [&](auto... list) {
               return WARPGLASS_VULKAN(vkGetPipelineExecutableStatisticsKHR)(device_, &part,
                                                                             list...);
             })) {
      text += fmt::format("{}={}\n", each.name, each.value.u64);
    }
    return text + '\n' + listing_of(part);
  }

 private:
  PFN_vkVoidFunction find(const char* name) const {
    const PFN_vkVoidFunction function = find_ != nullptr ? find_(instance_, name) : nullptr;
    if (function == nullptr) throw base::Error(std::string("it lacks ") + name);
    return function;
  }

  VkPipelineLayout layout_of(const Interface& shader) const {
    std::vector<VkDescriptorSetLayout> sets(
        shader.sets.empty() ? 0 : shader.sets.rbegin()->first + std::size_t{1});
    for (std::uint32_t number = 0; number < sets.size(); ++number) {
      std::vector<VkDescriptorSetLayoutBinding> bindings;
      if (shader.sets.contains(number)) {
        for (const auto& [place, binding] : shader.sets.at(number)) bindings.push_back(binding);
      }
      const VkDescriptorSetLayoutCreateInfo set{
          VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
          static_cast<std::uint32_t>(bindings.size()), bindings.data()};
      check(WARPGLASS_VULKAN(vkCreateDescriptorSetLayout)(device_, &set, nullptr, &sets[number]),
            "lay out the descriptors");
    }
    const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, kPushConstantBytes};
    const VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            nullptr,
                                            0,
                                            static_cast<std::uint32_t>(sets.size()),
                                            sets.data(),
                                            1,
                                            &constants};
    VkPipelineLayout made = nullptr;
    check(WARPGLASS_VULKAN(vkCreatePipelineLayout)(device_, &layout, nullptr, &made),
          "lay out the descriptors");
    return made;
  }

  std::string listing_of(const VkPipelineExecutableInfoKHR& part) const {
    const auto list = [&](auto... places) {
      return WARPGLASS_VULKAN(vkGetPipelineExecutableInternalRepresentationsKHR)(device_, &part,
                                                                                 places...);
    };
    auto forms = all_of<VkPipelineExecutableInternalRepresentationKHR>(
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR, list);
    const auto assembly =
        std::ranges::find(forms, std::string_view("Assembly"),
                          [](const auto& each) { return std::string_view(each.name); });
    if (assembly == forms.end()) throw base::Error("it was built without a disassembler");
    std::string text(assembly->dataSize, '\0');
    assembly->pData = text.data();
    auto count = static_cast<std::uint32_t>(forms.size());
    check(list(&count, forms.data()), "list the code");
    return text.substr(0, text.find('\0'));
  }

  PFN_vkGetInstanceProcAddr find_ = nullptr;
  VkInstance instance_ = nullptr;
  VkDevice device_ = nullptr;
};

}  // namespace

std::string compile_pipeline(const Interface& shader, std::string_view spirv,
                             std::string_view partner) {
  const Driver driver;
  const VkPipelineShaderStageCreateInfo own =
      driver.stage(shader.stage, spirv, shader.entry.c_str());
  if (partner.empty()) return driver.describe(driver.compute(shader, own), shader.stage);
  const auto other = shader.stage == VK_SHADER_STAGE_VERTEX_BIT ? VK_SHADER_STAGE_FRAGMENT_BIT
                                                                : VK_SHADER_STAGE_VERTEX_BIT;
  return driver.describe(driver.graphics(shader, {own, driver.stage(other, partner, "main")}),
                         shader.stage);
}

}  // namespace warpglass::compile::shader

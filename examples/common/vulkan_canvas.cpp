#include "common/vulkan_canvas.h"

#include <algorithm>
#include <array>

namespace example::vulkan {
namespace {

constexpr VkFormat kColours = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkFormat kDepths = VK_FORMAT_D32_SFLOAT;

VkPipeline build(Gpu& gpu, const VkGraphicsPipelineCreateInfo& info) {
  VkPipeline pipeline = nullptr;
  check(vkCreateGraphicsPipelines(gpu.device, nullptr, 1, &info, nullptr, &pipeline),
        "build a pipeline");
  return gpu.keep(pipeline, vkDestroyPipeline);
}

// One library has the last stage and all that follows it, and another has the rest.
VkPipeline build_in_libraries(Gpu& gpu, const VkGraphicsPipelineCreateInfo& whole) {
  const auto library = [&](VkFlags parts, std::uint32_t first, std::uint32_t count) {
    const VkGraphicsPipelineLibraryCreateInfoEXT which{
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr, parts};
    VkGraphicsPipelineCreateInfo info = whole;
    info.pNext = &which;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.pStages += first;
    info.stageCount = count;
    return build(gpu, info);
  };
  const std::array libraries{
      library(VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                  VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
              0, whole.stageCount - 1),
      library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
              whole.stageCount - 1, 1)};
  const VkPipelineLibraryCreateInfoKHR both{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                            nullptr, 2, libraries.data()};
  return build(gpu, {.sType = whole.sType,
                     .pNext = &both,
                     .layout = whole.layout,
                     .renderPass = whole.renderPass});
}

}  // namespace

VkPipelineShaderStageCreateInfo stage_of(Gpu& gpu, const std::string& shader) {
  // In the order of their bits.
  constexpr std::array kEndings{".vert", ".tesc", ".tese",  ".geom",  ".frag",  ".comp", ".task",
                                ".mesh", ".rgen", ".rahit", ".rchit", ".rmiss", ".rint", ".rcall"};
  const auto bit =
      std::ranges::find_if(kEndings, [&](const char* ending) { return shader.ends_with(ending); }) -
      kEndings.begin();
  return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          nullptr,
          0,
          static_cast<VkShaderStageFlagBits>(1 << bit),
          gpu.shader(shader),
          "main"};
}

std::pair<VkImage, VkImageView> Canvas::attachment(VkFormat format, VkImageUsageFlags uses,
                                                   VkImageAspectFlags aspect) {
  VkImage image = gpu_.make(vkCreateImage, vkDestroyImage,
                            {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                             nullptr,
                             0,
                             VK_IMAGE_TYPE_2D,
                             format,
                             {size_.width, size_.height, 1},
                             1,
                             views_,
                             VK_SAMPLE_COUNT_1_BIT,
                             VK_IMAGE_TILING_OPTIMAL,
                             uses});
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(gpu_.device, image, &needs);
  check(vkBindImageMemory(gpu_.device, image, gpu_.allocate(needs, false), 0), "bind an image");
  return {image, gpu_.make(vkCreateImageView, vkDestroyImageView,
                           {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                            nullptr,
                            0,
                            image,
                            VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                            format,
                            {},
                            {aspect, 0, 1, 0, views_}})};
}

Canvas::Canvas(Gpu& gpu, std::uint32_t width, std::uint32_t height, std::uint32_t views)
    : gpu_(gpu), size_{width, height}, views_(views) {
  std::array<VkImageView, 2> targets{};
  std::tie(colours_, targets[0]) =
      attachment(kColours, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                 VK_IMAGE_ASPECT_COLOR_BIT);
  targets[1] =
      attachment(kDepths, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_IMAGE_ASPECT_DEPTH_BIT)
          .second;
  const VkAttachmentReference colour{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkAttachmentReference depth{1, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};
  const auto cleared = [](VkFormat format, VkImageLayout last) {
    return VkAttachmentDescription{0,
                                   format,
                                   VK_SAMPLE_COUNT_1_BIT,
                                   VK_ATTACHMENT_LOAD_OP_CLEAR,
                                   VK_ATTACHMENT_STORE_OP_STORE,
                                   VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                   VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                   VK_IMAGE_LAYOUT_UNDEFINED,
                                   last};
  };
  const std::array attachments{cleared(kColours, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL),
                               cleared(kDepths, depth.layout)};
  const VkSubpassDescription only{
      .colorAttachmentCount = 1, .pColorAttachments = &colour, .pDepthStencilAttachment = &depth};
  const VkSubpassDependency after_all{VK_SUBPASS_EXTERNAL,
                                      0,
                                      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                      VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                      VK_ACCESS_MEMORY_WRITE_BIT,
                                      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  const std::uint32_t mask = (1U << views) - 1;
  const VkRenderPassMultiviewCreateInfo several{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                                nullptr, 1, &mask};
  pass_ = gpu.make(vkCreateRenderPass, vkDestroyRenderPass,
                   {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, views > 1 ? &several : nullptr, 0, 2,
                    attachments.data(), 1, &only, 1, &after_all});
  framebuffer_ = gpu.make(vkCreateFramebuffer, vkDestroyFramebuffer,
                          {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_, 2,
                           targets.data(), width, height, 1});
}

VkPipeline Canvas::pipeline(const Style& style) {
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  stages.reserve(style.shaders.size());
  for (const std::string& name : style.shaders) stages.push_back(stage_of(gpu_, name));
  const bool has_patches = std::ranges::count(stages, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                                              &VkPipelineShaderStageCreateInfo::stage) > 0;
  const VkPipelineVertexInputStateCreateInfo input{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, nullptr, 0,
      has_patches ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
  const VkPipelineTessellationStateCreateInfo patches{
      VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, nullptr, 0, 4};
  const VkViewport view{0, 0, static_cast<float>(size_.width), static_cast<float>(size_.height),
                        0, 1};
  const VkRect2D area{{}, size_};
  const VkPipelineViewportStateCreateInfo viewport{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &view, 1, &area};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr, 0, VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo depth{
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      nullptr,
      0,
      VK_TRUE,
      VK_TRUE,
      VK_COMPARE_OP_LESS};
  const VkPipelineColorBlendAttachmentState opaque{.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = 1,
      .pAttachments = &opaque};
  const VkPipelineDynamicStateCreateInfo dynamic{
      VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
      static_cast<std::uint32_t>(style.dynamic.size()), style.dynamic.data()};
  const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          nullptr,
                                          0,
                                          static_cast<std::uint32_t>(stages.size()),
                                          stages.data(),
                                          &input,
                                          &assembly,
                                          &patches,
                                          &viewport,
                                          &raster,
                                          &samples,
                                          &depth,
                                          &blend,
                                          &dynamic,
                                          style.layout,
                                          pass_};
  return style.in_libraries ? build_in_libraries(gpu_, info) : build(gpu_, info);
}

void Canvas::begin(VkCommandBuffer buffer, VkSubpassContents contents) const {
  std::array<VkClearValue, 2> blank{};
  blank[1].depthStencil.depth = 1;
  const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   nullptr,
                                   pass_,
                                   framebuffer_,
                                   {{}, size_},
                                   2,
                                   blank.data()};
  vkCmdBeginRenderPass(buffer, &info, contents);
}

std::span<const std::byte> Canvas::read() {
  const std::size_t bytes = std::size_t{4} * size_.width * size_.height * views_;
  const Buffer pixels = gpu_.buffer(bytes, true);
  const VkBufferImageCopy all{
      0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, views_}, {}, {size_.width, size_.height, 1}};
  gpu_.run([&](VkCommandBuffer buffer) {
    barrier(buffer);
    vkCmdCopyImageToBuffer(buffer, colours_, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, pixels.handle, 1,
                           &all);
    barrier(buffer);
  });
  return {static_cast<const std::byte*>(pixels.host), bytes};
}

}  // namespace example::vulkan

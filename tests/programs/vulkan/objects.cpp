// Shader objects in the place of pipelines.
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "agent/vulkan/newer.h"
#include "scenes.h"

namespace scenes {
namespace {

constexpr VkPushConstantRange kPushed{VK_SHADER_STAGE_ALL, 0, 8};

VkShaderEXT make_object(Gpu& gpu, const std::string& name, VkShaderCreateInfoEXT info) {
  require(gpu, kShaderObjects);
  std::ifstream file(std::filesystem::read_symlink("/proc/self/exe").parent_path() / "shaders" /
                     (name + ".spv"));
  const std::string code(std::istreambuf_iterator<char>(file), {});
  info.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT;
  info.codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT;
  info.codeSize = code.size();
  info.pCode = code.data();
  info.pName = "main";
  info.pushConstantRangeCount = 1;
  info.pPushConstantRanges = &kPushed;
  VkShaderEXT object = nullptr;
  check(VULKAN_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 1, &info, nullptr, &object), "build");
  return gpu.keep(object, VULKAN_FUNCTION(gpu, vkDestroyShaderEXT));
}

void dispatched(Gpu& gpu) {
  const std::uint32_t values = 1000;
  const Output output(gpu, values);
  VkPipelineLayout layout = gpu.layout(kPushed.size, {&output.layout, 1});
  const std::array<VkSpecializationMapEntry, 2> entries{{{0, 0, 4}, {1, 4, 4}}};
  const std::array numbers{64U, 5U};
  const VkSpecializationInfo constants{2, entries.data(), sizeof numbers, numbers.data()};
  const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
  VkShaderEXT object = make_object(gpu, "branches.comp",
                                   {.stage = stage,
                                    .setLayoutCount = 1,
                                    .pSetLayouts = &output.layout,
                                    .pSpecializationInfo = &constants});
  gpu.run([&](VkCommandBuffer buffer) {
    VULKAN_FUNCTION(gpu, vkCmdBindShadersEXT)(buffer, 1, &stage, &object);
    vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &output.set, 0,
                            nullptr);
    vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_ALL, 0, sizeof values, &values);
    for (int i = 0; i < 5; ++i) {
      vkCmdDispatch(buffer, 16, 1, 1);
      barrier(buffer);
    }
  });
  output.print();
}

void set_plain_state(Gpu& gpu, VkCommandBuffer buffer, const VkRect2D& area) {
  const VkViewport view{0, 0, float(area.extent.width), float(area.extent.height), 0, 1};
  const VkSampleMask all = 1;
  vkCmdSetViewportWithCount(buffer, 1, &view);
  vkCmdSetScissorWithCount(buffer, 1, &area);
  vkCmdSetPrimitiveTopology(buffer, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP);
  vkCmdSetCullMode(buffer, VK_CULL_MODE_NONE);
  vkCmdSetFrontFace(buffer, VK_FRONT_FACE_CLOCKWISE);
  for (const auto turn :
       {vkCmdSetRasterizerDiscardEnable, vkCmdSetPrimitiveRestartEnable, vkCmdSetDepthTestEnable,
        vkCmdSetDepthWriteEnable, vkCmdSetDepthBiasEnable, vkCmdSetDepthBoundsTestEnable,
        vkCmdSetStencilTestEnable, VULKAN_FUNCTION(gpu, vkCmdSetAlphaToCoverageEnableEXT),
        VULKAN_FUNCTION(gpu, vkCmdSetAlphaToOneEnableEXT),
        VULKAN_FUNCTION(gpu, vkCmdSetDepthClampEnableEXT),
        VULKAN_FUNCTION(gpu, vkCmdSetLogicOpEnableEXT)})
    turn(buffer, VK_FALSE);
  VULKAN_FUNCTION(gpu, vkCmdSetVertexInputEXT)(buffer, 0, nullptr, 0, nullptr);
  VULKAN_FUNCTION(gpu, vkCmdSetPolygonModeEXT)(buffer, VK_POLYGON_MODE_FILL);
  VULKAN_FUNCTION(gpu, vkCmdSetRasterizationSamplesEXT)(buffer, VK_SAMPLE_COUNT_1_BIT);
  VULKAN_FUNCTION(gpu, vkCmdSetSampleMaskEXT)(buffer, VK_SAMPLE_COUNT_1_BIT, &all);
}

// One vertex shader with two fragment shaders in turn. There is no picture, so a query tells how
// many fragments were kept.
void drawn(Gpu& gpu) {
  constexpr VkShaderStageFlagBits kLast = VK_SHADER_STAGE_FRAGMENT_BIT;
  const std::array stages{VK_SHADER_STAGE_VERTEX_BIT,
                          kLast,
                          VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                          VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                          VK_SHADER_STAGE_GEOMETRY_BIT,
                          VK_SHADER_STAGE_TASK_BIT_EXT,
                          VK_SHADER_STAGE_MESH_BIT_EXT};
  const std::array<VkShaderEXT, stages.size()> objects{
      make_object(gpu, "quad.vert", {.stage = stages[0], .nextStage = kLast}),
      make_object(gpu, "stripes.frag", {.stage = kLast})};
  VkShaderEXT other = make_object(gpu, "discard.frag", {.stage = kLast});
  VkPipelineLayout layout = gpu.layout(kPushed.size);
  VkQueryPool queries =
      gpu.make(vkCreateQueryPool, vkDestroyQueryPool,
               {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_OCCLUSION, 1});
  gpu.run([&](VkCommandBuffer buffer) {
    const VkRenderingInfo pass{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, {{}, {64, 32}}, 1};
    const std::array quad{1.0F, 0.5F};
    const auto bind = VULKAN_FUNCTION(gpu, vkCmdBindShadersEXT);
    vkCmdResetQueryPool(buffer, queries, 0, 1);
    vkCmdBeginRendering(buffer, &pass);
    vkCmdBeginQuery(buffer, queries, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    bind(buffer, stages.size(), stages.data(), objects.data());
    set_plain_state(gpu, buffer, pass.renderArea);
    vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_ALL, 0, sizeof quad, quad.data());
    vkCmdDraw(buffer, 4, 1, 0, 0);
    bind(buffer, 1, &stages[1], &other);
    vkCmdDraw(buffer, 4, 1, 0, 0);
    vkCmdEndQuery(buffer, queries, 0);
    vkCmdEndRendering(buffer);
  });
  std::array<std::byte, 4> kept{};
  check(vkGetQueryPoolResults(gpu.device, queries, 0, 1, kept.size(), kept.data(), kept.size(),
                              VK_QUERY_RESULT_WAIT_BIT),
        "read the query");
  print_checksum(kept);
}

}  // namespace

void add_objects(Scenes& scenes) {
  scenes.insert({{"objects_dispatched", dispatched}, {"objects_drawn", drawn}});
}

}  // namespace scenes

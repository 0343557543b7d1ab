// Most pictures are 64 pixels wide and 32 high.
#include <array>

#include "scenes.h"

namespace scenes {
namespace {

using Names = std::vector<std::string>;

struct Picture {
  Picture(Gpu& on, const Names& shaders, bool in_libraries = false, std::uint32_t views = 1,
          std::uint32_t scale = 1)
      : gpu(on),
        canvas(gpu, 64 * scale, 32 * scale, views),
        layout(gpu.layout(8)),
        pipeline(canvas.pipeline({layout, shaders, in_libraries})) {}

  void place(VkCommandBuffer buffer, float width, float depth) const {
    const std::array quad{width, depth};
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_ALL, 0, sizeof quad, quad.data());
  }
  void quad(VkCommandBuffer buffer, float width = 1, float depth = 0.5F) const {
    place(buffer, width, depth);
    vkCmdDraw(buffer, 4, 1, 0, 0);
  }
  void draw(const std::function<void(VkCommandBuffer)>& commands,
            VkSubpassContents contents = VK_SUBPASS_CONTENTS_INLINE) {
    gpu.run([&](VkCommandBuffer buffer) {
      canvas.begin(buffer, contents);
      commands(buffer);
      vkCmdEndRenderPass(buffer);
    });
    print_checksum(canvas.read());
  }
  void draw_one() {
    draw([&](VkCommandBuffer buffer) { quad(buffer); });
  }
  // A quarter of the picture, then all of it behind that, then nothing but what is hidden.
  void three_quads(VkCommandBuffer buffer) const {
    quad(buffer, 0.25F, 0.25F);
    quad(buffer, 1, 0.5F);
    quad(buffer, 1, 0.75F);
  }

  Gpu& gpu;
  Canvas canvas;
  VkPipelineLayout layout;
  VkPipeline pipeline;
};

const Names kPlain{"quad.vert", "stripes.frag"};

void hidden(Gpu& gpu) {
  Picture picture(gpu, kPlain);
  picture.draw([&](VkCommandBuffer buffer) { picture.three_quads(buffer); });
}

void secondary(Gpu& gpu) {
  Picture picture(gpu, kPlain);
  VkCommandBuffer inner = gpu.command_buffer(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  const VkCommandBufferInheritanceInfo pass = picture.canvas.inheritance();
  record(
      inner, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
      [&](VkCommandBuffer buffer) { picture.three_quads(buffer); }, &pass);
  picture.draw([&](VkCommandBuffer buffer) { vkCmdExecuteCommands(buffer, 1, &inner); },
               VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
}

void indirect_draw(Gpu& gpu) {
  Picture picture(gpu, kPlain);
  const Buffer size =
      gpu.buffer(sizeof(VkDrawIndirectCommand), true, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  *static_cast<VkDrawIndirectCommand*>(size.host) = {4, 1, 0, 0};
  picture.draw([&](VkCommandBuffer buffer) {
    picture.place(buffer, 1, 0.5F);
    // The layer knows nothing of these two, which have floats among their arguments.
    vkCmdSetDepthBias(buffer, 0, 0, 0);
    vkCmdSetLineWidth(buffer, 1);
    vkCmdDrawIndirect(buffer, size.handle, 0, 1, 0);
  });
}

void libraries(Gpu& gpu) {
  require(gpu, VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME);
  Picture(gpu, kPlain, true).draw_one();
}

// As translators do, it sets the state after it has bound the pipeline.
template <VkBool32 kIsOn, bool kInLibraries = false>
void coverage(Gpu& gpu) {
  require(gpu, VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME);
  Picture picture(gpu, kPlain);
  picture.pipeline = picture.canvas.pipeline(
      {picture.layout, kPlain, kInLibraries, {VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT}});
  picture.draw([&](VkCommandBuffer buffer) {
    picture.place(buffer, 0.25F, 0.25F);
    VULKAN_FUNCTION(gpu, vkCmdSetAlphaToCoverageEnableEXT)(buffer, kIsOn);
    vkCmdDraw(buffer, 4, 1, 0, 0);
    picture.quad(buffer, 1, 0.5F);
    picture.quad(buffer, 1, 0.75F);
  });
}

// Large enough for many of lavapipe's tiles.
void slow_draws(Gpu& gpu) {
  Picture picture(gpu, {"quad.vert", "slow.frag"}, false, 1, 16);
  for (int i = 0; i < 4; ++i) picture.draw_one();
}

void mesh(Gpu& gpu) {
  require(gpu, VK_EXT_MESH_SHADER_EXTENSION_NAME);
  Picture picture(gpu, {"spread.task", "quad.mesh", "stripes.frag"});
  picture.draw([&](VkCommandBuffer buffer) {
    picture.place(buffer, 1, 0.5F);
    VULKAN_FUNCTION(gpu, vkCmdDrawMeshTasksEXT)(buffer, 5, 1, 1);
  });
}

}  // namespace

void add_graphics(Scenes& scenes) {
  scenes.insert({{"quad", [](Gpu& gpu) { Picture(gpu, kPlain).draw_one(); }},
                 {"two_views", [](Gpu& gpu) { Picture(gpu, kPlain, false, 2).draw_one(); }},
                 {"discard",
                  [](Gpu& gpu) {
                    Picture(gpu, {"quad.vert", "discard.frag"}).draw_one();
                  }},
                 {"demote",
                  [](Gpu& gpu) {
                    Picture(gpu, {"quad.vert", "demote.frag"}).draw_one();
                  }},
                 {"patches",
                  [](Gpu& gpu) {
                    Picture(gpu,
                            {"quad.vert", "patch.tesc", "patch.tese", "copy.geom", "stripes.frag"})
                        .draw_one();
                  }},
                 {"hidden", hidden},
                 {"secondary", secondary},
                 {"indirect_draw", indirect_draw},
                 {"libraries", libraries},
                 {"coverage_off", coverage<VK_FALSE>},
                 {"coverage_on", coverage<VK_TRUE>},
                 {"coverage_in_libraries", coverage<VK_TRUE, true>},
                 {"slow_draws", slow_draws},
                 {"mesh", mesh}});
}

}  // namespace scenes

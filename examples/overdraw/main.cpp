// Draws layers of tiles with a costly material. From back to front, every layer is shaded and then
// painted over. The fix is to draw from front to back, so that the depth test rejects what is
// hidden.

#include <array>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <exception>

#include "common/options.h"
#include "common/values.h"
#include "common/vulkan_canvas.h"

using namespace example;

namespace {

constexpr int kLayers = 8;
constexpr int kTilesAcross = 8;

void draw_layer(VkCommandBuffer buffer, VkPipelineLayout layout, int layer) {
  const float side = 2.0F / kTilesAcross;
  for (int row = 0; row < kTilesAcross; ++row) {
    for (int column = 0; column < kTilesAcross; ++column) {
      const std::array tile{static_cast<float>(column) * side - 1,
                            static_cast<float>(row) * side - 1, side,
                            static_cast<float>(layer) / kLayers};
      vkCmdPushConstants(buffer, layout, VK_SHADER_STAGE_ALL, 0, sizeof tile, tile.data());
      vkCmdDraw(buffer, 4, 1, 0, 0);
    }
  }
}

void overdraw(const Options& options) {
  vulkan::Gpu gpu;
  const int size =
      options.size.value_or(gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 128 : 2048);
  vulkan::Canvas canvas(gpu, size, size);
  VkPipelineLayout layout = gpu.layout(4 * sizeof(float));
  VkPipeline pipeline = canvas.pipeline({layout, {"tile.vert", "marble.frag"}});
  for (int frame = 1; frame <= options.repeats; ++frame) {
    const auto start = std::chrono::steady_clock::now();
    gpu.run([&](VkCommandBuffer buffer) {
      canvas.begin(buffer);
      vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
      for (int i = 0; i < kLayers; ++i)
        draw_layer(buffer, layout, options.slow ? kLayers - 1 - i : i);
      vkCmdEndRenderPass(buffer);
    });
    const std::chrono::nanoseconds wall = std::chrono::steady_clock::now() - start;
    if (options.timing != Timing::kNone && frame > 1)
      std::fprintf(stderr, "time: repeat=%d wall_ns=%" PRId64 "\n", frame, wall.count());
  }
  std::printf("%s form, size %d, repeat %d: checksum %016" PRIx64 "\n",
              options.slow ? "slow" : "fixed", size, options.repeats, checksum(canvas.read()));
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse_options(argc, argv, 8192);
  options.help
      ? void(std::printf(
            "usage: %s [slow|fixed] [--size PIXELS] [--repeat FRAMES] [--time-repeats]\n", argv[0]))
      : overdraw(options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

// The HUD's text as a picture.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace warpglass::agent::vulkan {

struct HudPanel {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<bool> ink;  // Row by row.
};

// What follows a line's last double space is set at the right edge.
HudPanel paint_panel(std::string_view text);

}  // namespace warpglass::agent::vulkan

#include "agent/vulkan/hud_panel.h"

#include <stb/stb_easy_font.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "base/text.h"

namespace warpglass::agent::vulkan {
namespace {

constexpr std::size_t kMostLines = 8;
constexpr std::size_t kMostColumns = 40;
// In the font's units, each of which takes this many pixels.
constexpr int kScale = 2;
constexpr int kMargin = 4;
constexpr int kLineHeight = 12;
constexpr int kLeastWidth = 140;

struct Corner {
  float x, y, z;
  std::uint32_t colour;
};

int width_of(std::string text) {
  return stb_easy_font_width(text.data());
}

void print(HudPanel& panel, int left, int top, std::string text) {
  constexpr std::size_t kMostBoxesInLetter = 16;
  std::vector<std::array<Corner, 4>> boxes(kMostBoxesInLetter * text.size());
  boxes.resize(stb_easy_font_print(static_cast<float>(left), static_cast<float>(top), text.data(),
                                   nullptr, boxes.data(),
                                   static_cast<int>(std::span(boxes).size_bytes())));
  const auto pixel = [](float units, std::uint32_t most) {
    return std::min(static_cast<std::uint32_t>(units) * kScale, most);
  };
  for (const auto& box : boxes) {
    for (auto y = pixel(box[0].y, panel.height); y < pixel(box[2].y, panel.height); ++y) {
      for (auto x = pixel(box[0].x, panel.width); x < pixel(box[2].x, panel.width); ++x)
        panel.ink[std::size_t{y} * panel.width + x] = true;
    }
  }
}

}  // namespace

HudPanel paint_panel(std::string_view text) {
  std::vector<std::pair<std::string, std::string>> lines;
  int width = kLeastWidth;
  for (const std::string_view whole : base::split(text, '\n')) {
    if (whole.empty() || lines.size() == kMostLines) continue;
    std::string line(whole.substr(0, kMostColumns));
    std::ranges::replace_if(
        line, [](char each) { return each < ' ' || each > '~'; }, '?');
    const std::size_t gap = std::min(line.rfind("  "), line.size());
    const auto& [label, value] =
        lines.emplace_back(base::trim(line.substr(0, gap)), base::trim(line.substr(gap)));
    width = std::max(width, width_of(label) + 2 * kMargin + width_of(value));
  }
  if (lines.empty()) return {};
  HudPanel panel{static_cast<std::uint32_t>(kScale * (width + 2 * kMargin)),
                 static_cast<std::uint32_t>(kScale * (kLineHeight * lines.size() + kMargin))};
  panel.ink.resize(std::size_t{panel.width} * panel.height);
  int top = kMargin;
  for (const auto& [label, value] : lines) {
    print(panel, kMargin, top, label);
    print(panel, kMargin + width - width_of(value), top, value);
    top += kLineHeight;
  }
  return panel;
}

}  // namespace warpglass::agent::vulkan

#include "report/live/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace warpglass::report {

std::string_view chart_cell(double share, bool unicode) {
  constexpr std::array<std::string_view, 9> kBlocks{"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array<std::string_view, 9> kLetters{"_", ".", ".", ".", ":", ":", ":", "#", "#"};
  const auto eighths = static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * 8));
  return (unicode ? kBlocks : kLetters)[eighths];
}

std::vector<std::string> chart_rows(const Series& values, double top, std::size_t width,
                                    std::size_t height, bool unicode) {
  const std::size_t shown = std::min(width, values.size());
  std::vector<std::string> rows(height, std::string(width - shown, ' '));
  for (std::size_t index = values.size() - shown; index < values.size(); ++index) {
    const double filled = values[index].value_or(0) / top * static_cast<double>(height);
    for (std::size_t level = 0; level < height; ++level) {
      const double share = filled - static_cast<double>(level);
      const bool is_blank = !values[index] || (level > 0 && share < 1.0 / 16);
      rows[height - 1 - level] += is_blank ? " " : chart_cell(share, unicode);
    }
  }
  return rows;
}

double chart_top(const Series& values, std::size_t width) {
  double most = 0;
  for (std::size_t index = values.size() - std::min(width, values.size()); index < values.size();
       ++index) {
    most = std::max(most, values[index].value_or(0));
  }
  if (most <= 0) return 1;
  const double decade = std::pow(10, std::floor(std::log10(most)));
  for (const double step : {1.0, 1.5, 2.0, 3.0, 5.0, 7.5}) {
    if (most <= step * decade) return step * decade;
  }
  return 10 * decade;
}

}  // namespace warpglass::report

#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace warpglass::report {

using Series = std::deque<std::optional<double>>;

// One character for a share of its height, from 0 to 1.
std::string_view chart_cell(double share, bool unicode);

// A column for each of the newest values, which end at the right. A value at `top` fills its
// column, 0 leaves a line at its foot, and a missing one nothing. Each row is `width` characters
// wide.
std::vector<std::string> chart_rows(const Series& values, double top, std::size_t width,
                                    std::size_t height, bool unicode);

// A round figure no lower than any of the newest `width` values.
double chart_top(const Series& values, std::size_t width);

}  // namespace warpglass::report

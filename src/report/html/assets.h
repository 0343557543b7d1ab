// What the build bundles from web/. The script is empty in a build without its packages.
#pragma once

#include <string_view>

namespace warpglass::report {

std::string_view page_script();
std::string_view page_style();
// The pages of `warpglass serve`. Their style adds to the report's.
std::string_view workbench_script();
std::string_view workbench_style();

}  // namespace warpglass::report

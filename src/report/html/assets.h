// What the build bundles from web/. The script is empty in a build without its packages.
#pragma once

#include <string_view>

namespace warpglass::report {

std::string_view page_script();
std::string_view page_style();

}  // namespace warpglass::report

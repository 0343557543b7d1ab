// Keeps compilers from the user's files. A source can name any file, by #include, #line or .incbin,
// and messages and listings would then quote it. Only the kernel's Landlock stops all those ways.
#pragma once

#include <filesystem>

#include "base/descriptor.h"

namespace warpglass::serve {

bool can_confine();

// Rules under which a process reads only the installed compilers, their libraries and headers, and
// `folder`, and writes only there. Throws base::Error.
base::Descriptor rules_for_compiling(const std::filesystem::path& folder);

// For this process and all that it starts. It may be called between fork and exec.
bool submit_to(const base::Descriptor& rules);

}  // namespace warpglass::serve

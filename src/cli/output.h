// The format and the place of what a command prints.
#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "cli/syntax.h"
#include "report/terminal.h"

namespace warpglass::cli {

// --format, which takes one of `formats` in any letter case. Unless there is `help`, it calls the
// first one the default.
Argument format_argument(std::string& format, const std::vector<std::string>& formats,
                         std::string help = {});

// -o, for `write_output`.
Argument output_argument(std::string& path);

// Calls `write` with the file at `path`, which must be none of `inputs`, or without one with
// stdout. Throws base::Error.
void write_output(const std::string& path, const std::vector<std::string>& inputs,
                  const std::function<void(std::ostream&, const report::Terminal&)>& write);

}  // namespace warpglass::cli

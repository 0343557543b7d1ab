// The shells' completion scripts, made from what the commands say of themselves.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/syntax.h"

namespace warpglass::cli {

std::string bash_completions(const std::vector<Command>& commands);
std::string zsh_completions(const std::vector<Command>& commands);
std::string fish_completions(const std::vector<Command>& commands);

// With a backslash before each of the `special` characters.
std::string backslashed(std::string_view text, std::string_view special);

}  // namespace warpglass::cli

// The options of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/messages.h"

namespace warpglass::compile {

// Whether this is an option of the preprocessor, such as -D, whose value follows.
bool takes_value(std::string_view option);

// Splits at white space outside double quotes, and removes those quotes.
std::vector<std::string> split_options(std::string_view options);

struct BuildOptions {
  std::optional<std::string> standard;  // The value of -cl-std.
  std::vector<std::string> for_clang;   // Those that shape the code. Vendors' own are left out.
};

BuildOptions parse_options(std::string_view options);

// The program's options that still mean something when the driver builds a twin from `format`.
std::string twin_build_options(const wire::OpenClProgram& program, wire::CodeFormat format);

}  // namespace warpglass::compile

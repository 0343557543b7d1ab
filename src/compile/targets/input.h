// A file that holds kernels, as source or compiled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpglass::compile {

enum class Language : std::uint8_t {
  opencl,
  cuda,
  ptx,
  glsl,
  hlsl,
  kernel_spirv,
  shader_spirv,
  // The rest are compiled.
  cubin,
  fatbin,  // Also a program or a library that embeds one.
  code_object,
  zebin,
};

struct Input {
  std::string path;
  std::string bytes;  // Without a byte-order mark.
  Language language{};
  std::string stage;  // Of a shader's source: "comp", "vert" or "frag".
  std::string entry;
  std::vector<std::string> preprocessing;  // -D and -I, each one word.
  std::vector<std::string> options;        // The compiler's own.

  bool is_compiled() const { return language >= Language::cubin; }
};

// "OpenCL C", "a cubin".
std::string_view name_of(Language language);

// The contents or the name tell what it is, unless `language` and `stage` do. Throws base::Error.
Input read_input(const std::string& path, const std::optional<std::string>& language,
                 const std::optional<std::string>& stage);

}  // namespace warpglass::compile

// warpglass-shader CHIP ENTRY < MODULE: compiles a shader in a process that the driver may abort.

#include <fmt/core.h>

#include <cstdlib>
#include <iostream>
#include <iterator>

#include "compile/targets/compilers.h"
#include "compile/targets/shader/pipeline.h"

namespace warpglass::compile::shader {
namespace {

std::string describe(const std::string& spirv, const std::string& entry) {
  const Interface shader = interface_of(spirv, entry);
  std::string partner;
  if (shader.stage != VK_SHADER_STAGE_COMPUTE_BIT) {
    Workshop workshop;
    const char* stage = shader.stage == VK_SHADER_STAGE_VERTEX_BIT ? "frag" : "vert";
    partner = shader_to_spirv({"partner", partner_of(shader), Language::glsl, stage}, workshop);
  }
  const auto [x, y, z] = shader.group;
  return fmt::format("entry={}\nx={}\ny={}\nz={}\n{}", shader.entry, x, y, z,
                     compile_pipeline(shader, spirv, partner));
}

}  // namespace
}  // namespace warpglass::compile::shader

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("this program is for `warpglass analyze` alone");
  setenv("RADV_FORCE_FAMILY", argv[1], 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  const std::string spirv(std::istreambuf_iterator<char>(std::cin), {});
  std::cout << warpglass::compile::shader::describe(spirv, argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

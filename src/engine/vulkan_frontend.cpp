#include "base/files.h"
#include "engine/frontends.h"
#include "isa/spirv/shader/shader_rewriter.h"

namespace warpglass::engine {

std::unique_ptr<isa::Rewriter> open_shader(const wire::VulkanShader& shader,
                                           const std::string& name) {
  return std::make_unique<isa::spirv::ShaderRewriter>(shader, name, [&](const std::string& path) {
    return base::try_read_file(std::filesystem::path(shader.directory) / path);
  });
}

}  // namespace warpglass::engine

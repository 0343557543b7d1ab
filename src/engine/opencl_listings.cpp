#include "engine/opencl_listings.h"

#include "compile/opencl_compiler.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/normalize.h"
#include "isa/spirv/shader/newer_hints.h"

namespace warpglass::engine {

Listings list_opencl_twin(const std::string& original_code, const wire::TwinCode& twin) {
  isa::spirv::Module module = isa::spirv::parse(isa::spirv::to_words(original_code));
  if (!module.is_shader()) isa::spirv::normalize(module, twin.kernel);
  const std::string original = isa::spirv::serialize(module);
  if (twin.format == wire::CodeFormat::spir) {
    return {compile::list_spir(compile::to_spir(original)), compile::list_spir(twin.code), ".ll"};
  }
  return {isa::spirv::disassemble(original),
          isa::spirv::disassemble(isa::spirv::NewerHints().take_from(twin.code)), ".spvasm"};
}

}  // namespace warpglass::engine

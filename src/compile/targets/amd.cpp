// OpenCL C through clang, and code objects.

#include "base/environment.h"
#include "base/error.h"
#include "compile/targets/compilers.h"
#include "isa/amdgcn/code_object.h"

namespace warpglass::compile {
namespace fs = std::filesystem;

std::string require_device_libraries() {
  for (const fs::path& root : {base::data_directory() / "rocm/lib",
                               fs::path(base::environment("ROCM_PATH").value_or("/opt/rocm"))}) {
    if (exists(root / "amdgcn/bitcode/ocml.bc")) return root / "amdgcn/bitcode";
  }
  throw not_installed("ROCm's device libraries are",
                      "ROCm's package rocm-device-libs under /opt/rocm or $ROCM_PATH");
}

Built build_for_amd(const Input& input, const device::Family* target, const isa::Wanted& wanted) {
  Workshop workshop;
  const std::string object = input.is_compiled() ? input.path : workshop.path("kernels.co");
  if (!input.is_compiled()) {
    workshop.compile(joined({{require_llvm("clang"), "-target", "amdgcn-amd-amdhsa",
                              std::string("-mcpu=").append(target->name),
                              "--rocm-device-lib-path=" + require_device_libraries(), "-O3",
                              "-gline-tables-only", "-o", object},
                             input.preprocessing,
                             input.options,
                             {"-x", "cl", input.path}}));
  }
  const std::string bytes = base::read_file(object);
  // Its own faults are clearer than the disassembler's complaints.
  Built built{amdgcn::decode(bytes, nullptr, {}), workshop.messages()};
  if (!wanted) return built;
  // Warps of 64 name pairs of registers as masks, and the file does not tell the disassembler.
  const bool is_wide = !built.kernels.empty() && built.kernels[0].allocation.warp_size == 64;
  const Words lanes = is_wide ? Words{"--mattr=+wavefrontsize64"} : Words();
  built.kernels = amdgcn::decode(
      bytes, wanted,
      workshop.run(joined({{require_llvm("llvm-objdump"), "-d", object}, lanes})).output);
  return built;
}

}  // namespace warpglass::compile

#include "base/error.h"
#include "base/text.h"
#include "compile/build_options.h"
#include "compile/opencl_compiler.h"
#include "compile/sources.h"
#include "compile/toolchain.h"
#include "engine/frontends.h"
#include "isa/limits.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/kernel_rewriter.h"

namespace warpglass::engine {
namespace {

wire::CodeFormat format_for(const compile::OpenClDevice& device) {
  if (!device.spirv_version.empty()) return wire::CodeFormat::spirv;
  if (device.has("cl_khr_spir")) return wire::CodeFormat::spir;
  std::string remedy =
      "counts do not depend on the device, so run once on PoCL or Intel's CPU runtime";
  if (base::contains(device.platform, "AMD")) remedy += ", or on this GPU with Mesa's rusticl";
  throw base::Error("the OpenCL runtime '" + device.platform + "' takes neither SPIR-V nor SPIR",
                    remedy);
}

// A CPU runtime's device is the machine that we run on.
#ifdef __x86_64__
constexpr bool kIsX86 = true;
#else
constexpr bool kIsX86 = false;
#endif

isa::spirv::Target target_for(const compile::OpenClDevice& device) {
  const bool takes_spirv = format_for(device) == wire::CodeFormat::spirv;
  return {.has_int64_atomics = device.has("cl_khr_int64_base_atomics"),
          .runs_lanes_in_order = device.is_pocl_on_host(),
          .spare_shared_bytes = device.shared_bytes / 16,
          .callees_have_shared_variables = takes_spirv,
          .has_time_stamp_counter =
              kIsX86 && (device.is_pocl_on_host() || device.is_intel_cpu_runtime()),
          .has_uneven_groups = takes_spirv && device.version >= 200};
}

std::string module_of(wire::OpenClProgram program, const compile::OpenClDevice& device,
                      const base::Cache& cache) {
  for (wire::OpenClUnit& unit : program.units) {
    if (unit.format != wire::CodeFormat::spirv) continue;
    unit.code = isa::spirv::specialize(unit.code, program.constants);
  }
  return compile::to_spirv(program, device, cache);
}

// Hands the twin over in the form that the driver loads.
class OpenClRewriter : public isa::spirv::KernelRewriter {
 public:
  OpenClRewriter(const wire::OpenClProgram& program, const std::string& kernel,
                 const compile::OpenClDevice& device, wire::CodeFormat format,
                 const base::Cache& cache)
      : KernelRewriter(
            module_of(program, device, cache), kernel, target_for(device),
            [&](const std::string& path) { return compile::read_source(program, path); }),
        format_(format),
        options_(compile::twin_build_options(program, format)) {}

  std::string target() const override {
    const bool translates = format_ == wire::CodeFormat::spir;
    return KernelRewriter::target() + options_ +
           (translates ? compile::require_toolchain().identity() : "");
  }

  wire::TwinCode rewrite(std::span<const isa::Counter> counters,
                         const isa::Recording& recording) const override {
    wire::TwinCode twin = KernelRewriter::rewrite(counters, recording);
    if (format_ == wire::CodeFormat::spir) twin.code = compile::to_spir(twin.code);
    twin.format = format_;
    twin.build_options = options_;
    return twin;
  }

 private:
  wire::CodeFormat format_;
  std::string options_;
};

}  // namespace

std::unique_ptr<isa::Rewriter> open_opencl_kernel(const wire::OpenClProgram& program,
                                                  const std::string& kernel,
                                                  const base::Cache& cache) {
  if (program.nvidia) return open_nvidia_opencl_kernel(program, kernel, cache);
  const compile::OpenClDevice device = compile::device_of(program);
  const wire::CodeFormat format = format_for(device);
  if (program.units.empty()) {
    throw base::Error("the program was loaded from a binary, which holds no source or SPIR-V",
                      "clear or turn off the program's own kernel cache");
  }
  for (const wire::OpenClUnit& unit : program.units) {
    const bool is_source = unit.format == wire::CodeFormat::opencl_c;
    (is_source ? isa::kSourceLimit : isa::kSpirvLimit).check(unit.code.size());
  }
  return std::make_unique<OpenClRewriter>(program, kernel, device, format, cache);
}

}  // namespace warpglass::engine

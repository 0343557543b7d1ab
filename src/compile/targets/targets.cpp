#include "compile/targets/targets.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "compile/targets/compilers.h"

namespace warpglass::compile {
namespace {

using device::Vendor;

// Empty where every vendor takes it.
std::optional<Vendor> vendor_for(Language language) {
  using enum Language;
  if (language == opencl) return std::nullopt;
  if (language == kernel_spirv || language == zebin) return Vendor::intel;
  const bool is_nvidias =
      language == cuda || language == ptx || language == cubin || language == fatbin;
  return is_nvidias ? Vendor::nvidia : Vendor::amd;
}

Built build(const Input& input, Vendor vendor, const device::Family* target,
            const isa::Wanted& wanted) {
  if (vendor == Vendor::nvidia) return build_for_nvidia(input, target, wanted);
  if (vendor == Vendor::intel) return build_for_intel(input, target, wanted);
  const bool is_shader = input.language != Language::opencl && !input.is_compiled();
  return is_shader ? build_with_radv(input, *target) : build_for_amd(input, target, wanted);
}

void finish(isa::MachineKernel& kernel) {
  for (SourceFile& file : kernel.code.files) file.text = base::try_read_file(file.path);
  const auto reads_image = [](const isa::Operation& each) {
    return each.category == isa::Category::texture;
  };
  if (kernel.takes_images && !kernel.operations.empty() &&
      std::ranges::none_of(kernel.operations, reads_image)) {
    kernel.warnings.push_back(
        fmt::format("it takes an image, but its code uses none: {} may have no image units, and "
                    "the compiler then "
                    "drops such reads and what follows from them",
                    kernel.code.isa));
  }
}

}  // namespace

Built build_for(const Input& input, const device::Family* target, const isa::Wanted& wanted) {
  const std::optional<Vendor> vendor = vendor_for(input.language);
  if (target != nullptr && vendor && target->vendor != *vendor) {
    throw base::Error(
        fmt::format("{} cannot be made into code for {}", name_of(input.language), target->name),
        fmt::format("choose one of {}'s GPUs; docs/analyze.md has the table",
                    device::facts_of(*vendor).name));
  }
  Built built = build(input, target != nullptr ? target->vendor : vendor.value(), target, wanted);
  if (built.kernels.empty()) throw base::Error(input.path + " has no kernels");
  for (isa::MachineKernel& kernel : built.kernels) finish(kernel);
  return built;
}

}  // namespace warpglass::compile

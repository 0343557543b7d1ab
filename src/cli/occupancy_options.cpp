#include "cli/occupancy_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "cli/sizes.h"
#include "report/occupancy_words.h"

namespace warpglass::cli {
namespace {

using device::Vendor;
using Notes = std::vector<std::string>;
using Text = OccupancyOptions::Text;

constexpr const char* kNameDevice = "name a product or a family with --device; --list shows them";

// `input` is null without a file, and `target` is that of its code if it was compiled before.
device::Device choose_device(const OccupancyOptions& options, const compile::Input* input,
                             const std::string& target, Notes& notes) {
  const device::Family* wanted = device::find_family(target);
  const std::string_view kind = input != nullptr ? name_of(input->language) : "";
  if (!target.empty() && wanted == nullptr && !options.device) {
    throw base::Error(fmt::format("it is {} for {}, which is not a known family", kind, target),
                      "compile it for one that --list shows");
  }
  device::Device chosen = options.device
                              ? device::find_device(*options.device)
                              : local_device(options.sysroot, wanted, kNameDevice, notes);
  if (!target.empty() &&
      chosen.family->vendor != (wanted != nullptr ? wanted->vendor : chosen.family->vendor)) {
    throw base::Error(fmt::format("{} says nothing about {}", kind, chosen.name()),
                      "give --registers and --shared-mem in place of the file");
  }
  if (!target.empty() && chosen.family != wanted) {
    notes.push_back(fmt::format("the {} is for {}; code for {} may take other registers",
                                kind.substr(2), target, chosen.family->name));
  }
  if (options.units) {
    chosen.units = static_cast<std::uint32_t>(positive_amount_of("--units", *options.units));
    chosen.has_assumed_units = false;
  }
  return chosen;
}

isa::MachineKernel one_kernel(const compile::Input& input, const device::Family* target,
                              const Text& name) try {
  std::vector<isa::MachineKernel> kernels =
      kernels_named(build_for(input, target, nullptr).kernels, name);
  const auto is_other = [&](const isa::MachineKernel& each) {
    return each.code.name != kernels[0].code.name;
  };
  // A fatbin's newest code comes last.
  if (std::ranges::none_of(kernels, is_other)) return std::move(kernels.back());
  throw base::Error("it has several kernels" + (name ? " named '" + *name + "'" : ""),
                    "choose with --kernel: " + names_of(kernels));
} catch (const base::Error& error) {
  throw base::Error(input.path + ": " + error.what(), error.remedy());
}

// Source is compiled for the device, and compiled code says which device it is for.
isa::MachineKernel read_kernel(const OccupancyOptions& options, const std::string& file,
                               report::OccupancyCase& asked) {
  const compile::Input input = read_input(file, options.source);
  if (!input.is_compiled() || (input.language == compile::Language::fatbin && options.device)) {
    asked.device = choose_device(options, &input, "", asked.notes);
    return one_kernel(input, asked.device.family, options.kernel);
  }
  isa::MachineKernel kernel = one_kernel(input, nullptr, options.kernel);
  asked.device = choose_device(options, &input, kernel.code.isa, asked.notes);
  return kernel;
}

void refuse_foreign_options(const OccupancyOptions& options, const device::Family& family) {
  const auto refuse = [&](bool is_foreign, const char* option, const char* owner) {
    if (!is_foreign) return;
    throw base::Error(fmt::format("{} is for {}, and not for {}", option, owner, family.name),
                      "leave it out");
  };
  refuse(options.large_grf && !family.has_large_grf(), "--large-grf", "xe_hpc_pvc");
  refuse(options.cu_mode && !family.has_cu_mode(), "--cu-mode", "RDNA");
  refuse(options.scalar_registers && family.vendor != Vendor::amd, "--scalar-registers", "AMD");
  refuse(options.carveout && family.vendor != Vendor::nvidia, "--carveout", "NVIDIA");
  refuse(options.no_opt_in && family.vendor != Vendor::nvidia, "--no-opt-in", "NVIDIA");
}

device::Extent choose_group(const Text& asked, const isa::Allocation& kernel, Notes& notes) {
  if (!kernel.group) {
    if (asked) return extent_of("--group", *asked);
    throw base::Error("no group size was given", "add one, as in `--group 256` or `--group 16x16`");
  }
  const device::Extent own = *kernel.group;
  const device::Extent group = asked ? extent_of("--group", *asked) : own;
  if (!asked && !kernel.requires_group) {
    notes.emplace_back("the group is the largest that the kernel allows; --group sets another");
  }
  if (kernel.requires_group ? group != own : device::volume_of(group) > device::volume_of(own)) {
    throw base::Error(
        fmt::format("the kernel was compiled for groups of {} {}",
                    kernel.requires_group ? "exactly" : "at most", report::format_extent(own)),
        "leave out --group, or change its launch bounds");
  }
  return group;
}

// Options overrule the kernel's own figures.
device::Launch read_launch(const OccupancyOptions& options, const isa::Allocation& kernel,
                           const device::Family& family, Notes& notes) {
  const auto amount_or = [](const char* option, const Text& text, std::uint64_t otherwise) {
    return text ? amount_of(option, *text) : otherwise;
  };
  device::Launch launch{
      .group = choose_group(options.group, kernel, notes),
      .registers = amount_or("--registers", options.registers, kernel.registers),
      .scalar_registers = amount_or("--scalar-registers", options.scalar_registers,
                                    kernel.scalar_registers.value_or(0)),
      .shared_bytes = amount_or("--shared-mem", options.shared_mem, kernel.shared_bytes),
      .barriers = amount_or("--barriers", options.barriers,
                            std::max(kernel.barriers, options.barrier ? 1U : 0U)),
      .opts_in = !options.no_opt_in,
      .cu_mode = options.cu_mode || (kernel.cu_mode && family.has_cu_mode())};
  if (options.file) launch.warp_size = kernel.warp_size;
  if (options.global) launch.lanes = extent_of("--global", *options.global);
  if (options.sub_group) launch.warp_size = positive_amount_of("--sub-group", *options.sub_group);
  if (const std::optional<std::string>& share = options.carveout) {
    launch.carveout = amount_of("--carveout", share->substr(0, share->rfind('%')));
  }
  if (options.large_grf) {
    launch.registers = std::max<std::uint64_t>(launch.registers, family.registers.most);
  }
  return launch;
}

void note_assumptions(const OccupancyOptions& options, report::OccupancyCase& asked) {
  const device::Family& family = *asked.device.family;
  const device::Launch& launch = asked.launch;
  const std::string_view unit = device::facts_of(family.vendor).unit;
  const auto note = [&](bool applies, const std::string& text) {
    if (applies) asked.notes.push_back(text);
  };
  note(launch.registers == 0 && family.registers.is_by_lane,
       "registers are left out, and often are the limit: give --registers");
  note(options.file && !options.shared_mem,
       "a file has only the static shared memory: --shared-mem gives it with the dynamic");
  note(!options.sub_group && !options.file && family.warp_sizes.size() > 1,
       fmt::format("a sub-group size of {} is assumed: give --sub-group", family.warp_sizes[0]));
  note(family.vendor == Vendor::nvidia && launch.shared_bytes > family.shared.most_without_opt_in,
       "above 48 KiB, shared memory must be dynamic, and the kernel needs "
       "cudaFuncAttributeMaxDynamicSharedMemorySize");
  note(family.has_cu_mode() && !launch.cu_mode, "a core here is a work-group processor of 2 CUs");
  note(!launch.lanes, "--global adds the waves, the tail and the whole device's occupancy");
  if (!launch.lanes) return;
  const device::Extent& lanes = *launch.lanes;
  note(lanes[0] % launch.group[0] + lanes[1] % launch.group[1] + lanes[2] % launch.group[2] != 0,
       "the global size is rounded up to whole groups");
  note(asked.device.has_assumed_units,
       fmt::format("{} {}s are assumed: give --units, or a product", asked.device.units, unit));
  note(!launch.cu_mode && asked.device.units % family.units_per_core != 0,
       fmt::format("{} {}s make no whole number of cores, so the waves are approximate",
                   asked.device.units, unit));
}

}  // namespace

report::OccupancyCase read_case(const OccupancyOptions& options) {
  if (options.kernel && !options.file) {
    throw base::Error("--kernel chooses among the kernels of a file", "give the file too");
  }
  report::OccupancyCase asked;
  if (!options.file) asked.device = choose_device(options, nullptr, "", asked.notes);
  const isa::MachineKernel kernel =
      options.file ? read_kernel(options, *options.file, asked) : isa::MachineKernel();
  asked.kernel = base::demangled(kernel.code.name);
  refuse_foreign_options(options, *asked.device.family);
  asked.launch = read_launch(options, kernel.allocation, *asked.device.family, asked.notes);
  if (const auto obstacle = device::obstacle_to(asked.device, asked.launch)) {
    throw base::Error(fmt::format("this launch cannot run: {}", obstacle->what()),
                      obstacle->remedy());
  }
  note_assumptions(options, asked);
  return asked;
}

}  // namespace warpglass::cli

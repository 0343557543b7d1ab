// Shaders through Mesa's driver for AMD, which can pose as any card. It runs in `warpglass-shader`.

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "base/installation.h"
#include "base/text.h"
#include "compile/targets/compilers.h"
#include "isa/amdgcn/listing.h"

namespace warpglass::compile {
namespace {

namespace fs = std::filesystem;

// Mesa has renamed some, so each target lists all its names.
constexpr std::array<std::pair<std::string_view, std::string_view>, 22> kChips{
    {{"gfx803", "polaris10"},       {"gfx900", "vega10"},
     {"gfx902", "raven"},           {"gfx906", "vega20"},
     {"gfx90c", "renoir"},          {"gfx1010", "navi10"},
     {"gfx1012", "navi14"},         {"gfx1030", "navi21"},
     {"gfx1031", "navi22"},         {"gfx1032", "navi23"},
     {"gfx1033", "vangogh"},        {"gfx1034", "navi24"},
     {"gfx1035", "rembrandt"},      {"gfx1036", "gfx1036 raphael_mendocino"},
     {"gfx1100", "gfx1100 navi31"}, {"gfx1101", "gfx1101 navi32"},
     {"gfx1102", "gfx1102 navi33"}, {"gfx1103", "gfx1103 phoenix"},
     {"gfx1150", "gfx1150"},        {"gfx1151", "gfx1151"},
     {"gfx1200", "gfx1200"},        {"gfx1201", "gfx1201"}}};

std::string run_driver(const std::string& module, const Input& input,
                       const device::Family& target) {
  const fs::path program = base::installed_part("warpglass-shader");
  const auto* chip =
      std::ranges::find_if(kChips, [&](auto each) { return each.first == target.name; });
  if (chip == kChips.end())
    throw base::Error(std::string(target.name) + " runs no shaders", "choose a GCN or RDNA card");
  for (const std::string_view name : base::split(chip->second, ' ')) {
    const base::CommandResult result =
        base::run({{program, std::string(name), input.entry}, module});
    if (result.status == 0) return result.output;
    if (!base::contains(result.errors, "Unknown family")) {
      throw base::Error("Mesa could not compile it: " + std::string(base::trim(result.errors)));
    }
  }
  throw base::Error(std::string("this Mesa is too old for ").append(target.name),
                    "install a newer one, or choose gfx1030");
}

}  // namespace

Built build_with_radv(const Input& input, const device::Family& target) {
  Workshop workshop;
  const std::string module =
      input.language == Language::shader_spirv ? input.bytes : shader_to_spirv(input, workshop);
  const std::string output = run_driver(module, input, target);
  // Lines of "name=value", and then the listing.
  const std::size_t end = output.find("\n\n");
  std::map<std::string_view, std::string> facts;
  for (const std::string_view line : base::split(std::string_view(output).substr(0, end), '\n')) {
    facts[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  const auto number = [&](std::string_view name) {
    return static_cast<std::uint32_t>(std::strtoul(facts[name].c_str(), nullptr, 10));
  };
  isa::MachineKernel kernel;
  kernel.code.name = facts["entry"];
  kernel.code.isa = target.name;
  const std::uint32_t lanes = number("lanes");
  kernel.allocation = {.warp_size = lanes,
                       .registers = number("VGPRs"),
                       .scalar_registers = number("SGPRs"),
                       .spill_bytes = std::uint64_t{4} * number("Spilled VGPRs"),
                       .scratch_bytes = number("Scratch size") / std::max(lanes, 1U),
                       .shared_bytes = number("LDS size"),
                       .group = {{lanes, 1, 1}},
                       .requires_group = true};
  if (number("x") != 0) kernel.allocation.group = {number("x"), number("y"), number("z")};
  isa::build_flow(amdgcn::parse_listing(std::string_view(output).substr(end), {lanes}), 0, {},
                  kernel);
  return {{kernel}, workshop.messages()};
}

}  // namespace warpglass::compile

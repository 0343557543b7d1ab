#include "isa/xe/zebin.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "isa/common/elf_reader.h"
#include "isa/xe/listing.h"

namespace warpglass::xe {
namespace {

constexpr std::uint16_t kMachine = 205;
constexpr std::uint32_t kProductNote = 1;

constexpr std::array kPlatforms = std::to_array<Platform>({
    {"gen9", "skl", "9", 32, 18, 24},
    {"gen11", "icllp", "11", 32, 26, 28},
    {"gen12", "tgllp", "12p1", 32, 29, 40},
    {"xe_dg1", "dg1", "12p1", 32, 1210, 1210},
    {"xe_hpg_dg2_arc", "acm-g10", "12p71", 32, 1270, 1270},
    {"xe_hp_ats", "ats-m150", "12p71", 32, 1270, 1270},
    {"xe_hpc_pvc", "pvc", "12p72", 64, 1271, 1271},
    {"xe_lpg", "mtl", "12p71", 32, 1272, 1273},
    {"xe2_hpg", "bmg", "2", 64, 1274, 1274},
    {"xe2_lpg", "lnl", "2", 64, 1275, 1275},
});

std::uint32_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t word = 0;
  if (offset + sizeof word <= bytes.size()) std::memcpy(&word, &bytes[offset], sizeof word);
  return word;
}

const Platform& platform_of(const isa::ElfContents& elf) {
  std::uint32_t product = 0;
  for (const auto& note : elf.notes) {
    if (note.owner == "IntelGT" && note.type == kProductNote) product = word_at(note.bytes, 0);
  }
  for (const Platform& each : kPlatforms) {
    if (each.first_product <= product && product <= each.last_product) return each;
  }
  throw base::Error("it is for an Intel GPU that is not known: product " + std::to_string(product));
}

isa::MachineKernel kernel_of(const YAML::Node& described, const Platform& platform) {
  isa::MachineKernel kernel{.cells_in_register = platform.register_bytes / kCellBytes};
  kernel.code.name = described["name"].as<std::string>();
  kernel.code.isa = platform.family;
  const YAML::Node settings = described["execution_env"];
  isa::Allocation& allocation = kernel.allocation;
  allocation = {.warp_size = std::max(settings["simd_size"].as<std::uint32_t>(), 1U),
                .registers = settings["grf_count"].as<std::uint32_t>(),
                .shared_bytes = settings["slm_size"].as<std::uint64_t>(0),
                .barriers = settings["barrier_count"].as<std::uint32_t>(0)};
  if (const YAML::Node group = settings["required_work_group_size"]) {
    allocation.group = group.as<std::array<std::uint64_t, 3>>();
    allocation.requires_group = true;
  }
  allocation.spill_bytes = 0;
  for (const YAML::Node& buffer : described["per_thread_memory_buffers"]) {
    const auto bytes = buffer["size"].as<std::uint64_t>();
    allocation.scratch_bytes +=
        bytes * (buffer["is_simt_thread"].as<bool>(false) ? allocation.warp_size : 1);
    const auto usage = buffer["usage"].as<std::string>();
    if (usage == "spill_fill_space") allocation.spill_bytes = bytes;
    if (usage == "single_space") allocation.spill_bytes.reset();
  }
  if (const YAML::Node spills = settings["spill_size"])
    allocation.spill_bytes = spills.as<std::uint64_t>();
  for (const YAML::Node& argument : described["payload_arguments"]) {
    kernel.takes_images =
        kernel.takes_images || argument["addrspace"].as<std::string>("") == "image";
  }
  return kernel;
}

// Where arrays and spills share their space, the code tells: whole registers go there only to
// spill.
void find_spills(isa::MachineKernel& kernel) {
  if (kernel.allocation.spill_bytes) return;
  const bool spills = std::ranges::any_of(kernel.code.instructions, [&](const Instruction& each) {
    return kernel.operations[each.id].category == isa::Category::scratch &&
           each.text.starts_with("(W") && !base::contains(each.text, "x1t.");
  });
  kernel.allocation.spill_bytes = spills ? kernel.allocation.scratch_bytes : 0;
}

std::string_view code_of(const isa::ElfContents& elf, const std::string& kernel) {
  const auto section = elf.sections.find(".text." + kernel);
  if (section == elf.sections.end()) throw base::Error("it lacks the code of " + kernel);
  return section->second;
}

}  // namespace

const Platform* find_platform(std::string_view family) {
  const auto* found = std::ranges::find(kPlatforms, family, &Platform::family);
  return found == kPlatforms.end() ? nullptr : found;
}

bool is_zebin(std::string_view bytes) {
  return isa::elf_machine(bytes) == kMachine;
}

std::vector<isa::MachineKernel> decode(std::string_view zebin, const isa::Wanted& wanted,
                                       const Disassembler& disassemble) try {
  isa::ElfContents elf(zebin);
  const Platform& platform = platform_of(elf);
  std::vector<isa::MachineKernel> kernels;
  for (const YAML::Node& described : YAML::Load(std::string(elf.sections[".ze_info"]))["kernels"]) {
    isa::MachineKernel kernel = kernel_of(described, platform);
    if (kernel.code.name == "Intel_Symbol_Table_Void_Program") continue;
    if (wanted && wanted(kernel.code.name)) {
      const std::string listing = disassemble(code_of(elf, kernel.code.name), platform);
      isa::build_flow(parse_listing(listing, platform.register_bytes), 0, {}, kernel);
      find_spills(kernel);
    }
    kernels.push_back(std::move(kernel));
  }
  // Each kernel's addresses start at 0, so only those of a lone one are clear.
  if (kernels.size() == 1) isa::LineTable(zebin).apply(kernels[0].code);
  return kernels;
} catch (const YAML::Exception& error) {
  throw base::Error(std::string("its section .ze_info is damaged: ") + error.what());
}

// After a header, each kernel has the sizes of its name and of two files, and then those three.
void add_older_lines(std::string_view zebin, std::string_view older, std::string_view debug_data,
                     std::vector<isa::MachineKernel>& kernels) {
  constexpr std::size_t kHeaderBytes = 28;
  constexpr std::size_t kSizesBytes = 12;
  const isa::ElfContents elf(zebin);
  for (std::size_t at = kHeaderBytes; at + kSizesBytes < debug_data.size();) {
    const std::size_t name_bytes = word_at(debug_data, at);
    const std::size_t file_bytes = word_at(debug_data, at + 4);
    const std::string_view rest = debug_data.substr(at + kSizesBytes);
    at += kSizesBytes + name_bytes + file_bytes + word_at(debug_data, at + 8);
    if (at > debug_data.size()) return;
    const std::string_view name = rest.substr(0, std::min(name_bytes, rest.find('\0')));
    for (isa::MachineKernel& kernel : kernels) {
      Kernel& code = kernel.code;
      if (code.name != name || !code.files.empty() || code.instructions.empty()) continue;
      if (base::contains(older,
                         code_of(elf, code.name).substr(0, code.instructions.back().address))) {
        isa::LineTable(rest.substr(name_bytes, file_bytes)).apply(code);
      }
    }
  }
}

}  // namespace warpglass::xe

#include "isa/sass/footprint.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "isa/sass/cubin.h"

namespace warpglass::sass {
namespace {

constexpr unsigned char kEntryPoint = 0x10;  // In a symbol's st_other.
constexpr AttributeId kBarriers{0x4c};
constexpr std::uint64_t kReservedBytes = 1024;

Elf64_Ehdr header_of(std::string_view bytes) {
  const auto headers = items_of<Elf64_Ehdr>(bytes.substr(0, sizeof(Elf64_Ehdr)));
  return headers.empty() ? Elf64_Ehdr() : headers.front();
}

void add_attributes(Footprint& footprint, std::string_view section) {
  for (const Attribute& attribute : parse_attributes(section)) {
    if (attribute.id == kBarriers) footprint.barriers = attribute.value;
    const bool is_required = attribute.id == AttributeId::required_threads;
    if ((is_required || attribute.id == AttributeId::max_threads) && attribute.words.size() == 3) {
      footprint.group = {attribute.words[0], attribute.words[1], attribute.words[2]};
      footprint.requires_group = is_required;
    }
  }
}

}  // namespace

bool is_cubin(std::string_view bytes) {
  return bytes.starts_with(ELFMAG) && header_of(bytes).e_machine == EM_CUDA;
}

std::vector<Footprint> footprints_of(std::string_view cubin) {
  if (header_of(cubin).e_type == ET_REL) {
    throw base::Error("it is not linked, so its registers and shared memory are not final",
                      "link it with nvlink, or compile without -rdc");
  }
  const ElfFile elf(cubin);
  std::map<std::string_view, const ElfFile::Section*> sections;
  for (const ElfFile::Section& section : elf.sections) sections[section.name] = &section;
  const auto section_named = [&](const std::string& name) {
    const auto found = sections.find(name);
    return found == sections.end() ? nullptr : found->second;
  };
  std::map<std::uint32_t, std::uint32_t> registers;  // By symbol.
  std::map<std::uint32_t, std::uint32_t> frames;
  if (const auto* info = section_named(".nv.info")) {
    for (const Attribute& attribute : parse_attributes(info->data)) {
      if (attribute.words.size() != 2) continue;
      if (attribute.id == AttributeId::registers)
        registers[attribute.words[0]] = attribute.words[1];
      if (attribute.id == AttributeId::frame_size) frames[attribute.words[0]] = attribute.words[1];
    }
  }
  // From sm_90 on, each kernel's size includes the driver's part.
  const std::uint64_t reserved = sm_of(elf.header) >= 90 ? kReservedBytes : 0;

  std::vector<Footprint> found;
  for (std::uint32_t symbol = 0; symbol < elf.symbols.size(); ++symbol) {
    const auto& [name, entry] = elf.symbols[symbol];
    const std::optional<std::size_t> code = elf.section_of(symbol);
    if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || (entry.st_other & kEntryPoint) == 0 || !code) {
      continue;
    }
    // Older cubins keep both counts in the header of the code.
    const Elf64_Shdr& header = elf.sections.at(*code).header;
    Footprint footprint{
        .kernel = name,
        .sm = sm_of(elf.header),
        .registers = registers.try_emplace(symbol, header.sh_info >> 24).first->second,
        .stack_bytes = frames[symbol],
        .barriers = static_cast<std::uint32_t>(header.sh_flags >> 20 & 0x1f)};
    if (const auto* shared = section_named(".nv.shared." + name)) {
      footprint.shared_bytes = std::max(shared->header.sh_size, reserved) - reserved;
    }
    if (const auto* info = section_named(".nv.info." + name)) add_attributes(footprint, info->data);
    found.push_back(footprint);
  }
  std::sort(found.begin(), found.end(),
            [](const Footprint& a, const Footprint& b) { return a.kernel < b.kernel; });
  return found;
}

}  // namespace warpglass::sass

#include "isa/sass/cubin.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "isa/limits.h"
#include "isa/sass/encoding.h"
#include "isa/sass/relocations.h"

namespace warpglass::sass {
namespace {

constexpr Elf64_Half kCudaMachine = 190;

// The function whose code fills the section.
std::uint32_t function_of(const ElfFile& elf, std::size_t section) {
  for (std::uint32_t index = 0; index < elf.symbols.size(); ++index) {
    const Elf64_Sym& entry = elf.symbols[index].entry;
    if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx == section &&
        entry.st_value == 0) {
      return index;
    }
  }
  throw damaged("a function has no name");
}

std::vector<CodePart> find_parts(ElfFile& elf, std::uint32_t kernel) {
  std::vector<CodePart> parts;
  std::set<std::size_t> known;  // Their sections.
  const auto add = [&](std::size_t section, std::uint32_t symbol) {
    const std::uint32_t start = parts.empty() ? 0 : parts.back().start + parts.back().bytes;
    const std::size_t bytes = elf.sections[section].data.size();
    if (bytes == 0 || bytes % kInstructionBytes != 0) throw damaged("a function is cut short");
    isa::kInstructionLimit.check((start + bytes) / kInstructionBytes);
    known.insert(section);
    const auto info = elf.find_section(".nv.info." + elf.symbols[symbol].name);
    parts.push_back({section, symbol, start, static_cast<std::uint32_t>(bytes),
                     parse_attributes(info ? elf.sections[*info].data : std::string())});
  };
  add(elf.section_of(kernel).value(), kernel);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (std::size_t next = 0; next < parts.size(); ++next) {
    for (const Relocation& relocation : relocations_of(elf, parts[next].section)) {
      const std::optional<std::size_t> section = elf.section_of(relocation.symbol);

      if (section && elf.sections[*section].holds_code() && !relocation.is_operand() &&
          !known.contains(*section)) {
        add(*section, function_of(elf, *section));
      }
    }
  }
  return parts;
}

OutsideCalls find_outside_calls(const ElfFile& elf, const std::vector<CodePart>& parts,
                                const std::multimap<std::uint32_t, CallFact>& facts) {
  OutsideCalls calls = OutsideCalls::none;
  const auto note_callee = [&](std::uint32_t symbol) {
    if (elf.section_of(symbol)) return;
    const bool fatal = elf.symbols[symbol].name == "__assertfail";
    calls = std::max(calls, fatal ? OutsideCalls::fatal : OutsideCalls::driver);
  };
  for (const CodePart& part : parts) {
    // Not every cubin has a call graph.
    for (const Attribute& attribute : part.attributes) {
      if (attribute.id != AttributeId::externals) continue;
      for (const std::uint32_t symbol : attribute.words) note_callee(symbol);
    }
    for (auto [each, end] = facts.equal_range(part.symbol); each != end; ++each) {
      const CallFact& fact = each->second;
      if (fact.kind == CallFact::Kind::calls_by_pointer) return OutsideCalls::foreign;
      if (fact.kind == CallFact::Kind::calls) note_callee(fact.other);
    }
  }
  return calls;
}

}  // namespace

std::uint32_t sm_of(const Elf64_Ehdr& header) {
  const bool new_layout = header.e_ident[EI_ABIVERSION] >= 8;
  return (new_layout ? header.e_flags >> 8 : header.e_flags) & 0xff;
}

std::uint32_t find_kernel(const ElfFile& elf, const std::string& name) {
  const auto found = std::find_if(elf.symbols.begin(), elf.symbols.end(), [&](const auto& symbol) {
    return symbol.name == name && ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
           symbol.entry.st_shndx != SHN_UNDEF && symbol.entry.st_shndx < elf.sections.size();
  });
  if (found == elf.symbols.end()) throw base::Error("its cubin has no kernel of that name");
  return static_cast<std::uint32_t>(found - elf.symbols.begin());
}

CubinKernel::CubinKernel(std::string_view cubin, std::string kernel_name)
    : CubinKernel(ElfFile(cubin)) {
  turn_to(std::move(kernel_name));
}

CubinKernel::CubinKernel(ElfFile module) : elf(std::move(module)) {
  if (elf.header.e_machine != kCudaMachine) throw base::Error("the module is not a cubin");
  for (const CallFact& fact : read_call_graph(elf)) calls_.emplace(fact.function, fact);
  const std::optional<std::size_t> info = elf.find_section(".nv.info");
  if (!info) return;
  for (const Attribute& attribute : parse_attributes(elf.sections[*info].data)) {
    if (attribute.id == AttributeId::registers && attribute.words.size() == 2)
      register_counts_[attribute.words[0]] = attribute.words[1];
  }
}

void CubinKernel::turn_to(std::string kernel_name) {
  name = std::move(kernel_name);
  arguments = argument_bytes = 0;
  generation = generation_of(sm_of(elf.header));
  symbol = find_kernel(elf, name);
  parts = find_parts(elf, symbol);
  outside_calls = find_outside_calls(elf, parts, calls_);

  // Older cubins say it in the header of the code as well.
  registers = register_counts_.try_emplace(symbol, code().header.sh_info >> 24).first->second;
  if (registers < 2 || registers > 255) throw base::Error("its cubin gives no register count");

  for (const Attribute& attribute : attributes()) {
    if (attribute.id == AttributeId::argument || attribute.id == AttributeId::large_argument) {
      ++arguments;
    } else if (attribute.id == AttributeId::argument_bank) {
      if (attribute.words.size() == 2 &&
          (attribute.words[1] & 0xffff) == generation.first_large_argument_offset) {
        generation.first_argument_offset = generation.first_large_argument_offset;
      }
      if (attribute.words.size() != 2 ||
          (attribute.words[1] & 0xffff) != generation.first_argument_offset) {
        throw base::Error("its arguments do not lie where nvcc puts them");
      }
      argument_bytes = attribute.words[1] >> 16;
    }
  }
}

std::map<std::uint32_t, std::vector<std::uint32_t>> CubinKernel::indirect_targets() const {
  std::map<std::uint32_t, std::vector<std::uint32_t>> targets;
  for (const CodePart& part : parts) {
    for (const Attribute& attribute : part.attributes) {
      if (attribute.id != AttributeId::indirect_targets) continue;
      std::uint32_t jump = 0;
      for (const auto& [index, is_target] : instruction_offset_words(attribute)) {
        const std::uint32_t address = part.start + attribute.words[index];
        if (is_target) {
          targets[jump].push_back(address);
        } else {
          jump = address;
        }
      }
    }
  }
  return targets;
}

}  // namespace warpglass::sass

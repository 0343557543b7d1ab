#include "isa/sass/module_state.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "isa/sass/relocations.h"

namespace warpglass::sass {
namespace {

constexpr std::uint64_t kAddressBytes = 8;

// The offsets of the addresses that the code reads; nothing if it computes one, and so may read
// any.
std::optional<std::set<std::uint64_t>> addresses_read(const Listing& listing) {
  constexpr std::string_view kBank = "c[0x4][";
  std::set<std::uint64_t> offsets;
  for (const Statement& statement : listing.statements) {
    const std::size_t at = statement.text.find(kBank);
    if (at == std::string::npos) continue;
    const std::string index = statement.text.substr(at + kBank.size());
    if (!index.starts_with("0x") && !index.starts_with("RZ]") && !index.starts_with("URZ]")) {
      return std::nullopt;
    }
    const auto offset = std::strtoull(index.c_str(), nullptr, 16) / kAddressBytes * kAddressBytes;
    offsets.insert(offset);
    if (statement.has("128")) offsets.insert(offset + kAddressBytes);
  }
  return offsets;
}

// Strings and the maths library's tables never change, so the twin's own copies serve. But
// not one that holds addresses, nor a zero-filled one, which we shrink.
bool has_own_copy(const ElfFile& elf, std::uint32_t symbol) {
  const std::string& name = elf.symbols.at(symbol).name;
  const Elf64_Sym& entry = elf.symbols[symbol].entry;
  const std::optional<std::size_t> home = elf.section_of(symbol);
  const bool is_compilers = name.starts_with("$str") || name.starts_with("__cudart_") ||
                            name.starts_with("__const_$") || name.starts_with("__unnamed_");
  if (!is_compilers || !home) return is_compilers;
  const std::vector<Relocation> addresses = relocations_of(elf, *home);
  return elf.sections[*home].name != ".nv.global" &&
         std::none_of(addresses.begin(), addresses.end(), [&](const Relocation& address) {
           return address.offset - entry.st_value < entry.st_size;
         });
}

// A twin never touches its own zero-filled variables, which may be gigabytes.
void shrink_zeroed_variables(ElfFile& elf) {
  const std::optional<std::size_t> section = elf.find_section(".nv.global");
  if (!section) return;
  std::uint64_t size = 0;
  for (auto& [name, entry] : elf.symbols) {
    if (entry.st_shndx != *section || ELF64_ST_TYPE(entry.st_info) == STT_SECTION) continue;
    entry.st_value = size;
    size += entry.st_size = kAddressBytes;
  }
  elf.sections[*section].header.sh_size = size;
}

std::int64_t addend_of(const Relocation& relocation, std::string_view section) {
  if (relocation.addend) return *relocation.addend;
  const std::string_view place = section.substr(relocation.offset, kAddressBytes);
  return relocation.is_operand() ? items_of<std::int32_t>(place)[1]
                                 : items_of<std::int64_t>(place)[0];
}

// A pointer to the twin's function would differ from the original's, and could outlive the launch.
void check_function_address(const ElfFile& elf, std::size_t section, const Relocation& relocation) {
  const std::optional<std::size_t> home = elf.section_of(relocation.symbol);
  const bool is_call = elf.sections[section].holds_code() && !relocation.is_operand();
  const bool is_return_address =
      home == section && addend_of(relocation, elf.sections[section].data) != 0;
  if (!home || is_call || is_return_address) return;
  throw base::Error("it takes the address of " + elf.symbols[relocation.symbol].name +
                        ", a function that is compiled separately",
                    "build without -rdc and -G, or keep the pointer in a __device__ variable");
}

// Nothing where the loader is to fill in the twin's own address.
std::optional<wire::AddressPatch> patch_for(const ElfFile& elf, std::size_t section,
                                            const Relocation& relocation) {
  const std::optional<std::size_t> home = elf.section_of(relocation.symbol);
  const auto& [name, entry] = elf.symbols[relocation.symbol];
  // The agent writes there.
  const std::size_t size = elf.sections[section].data.size();
  if (size < kAddressBytes || relocation.offset > size - kAddressBytes) {
    throw damaged("an address lies outside its section");
  }
  if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC) {
    check_function_address(elf, section, relocation);
    return std::nullopt;
  }
  const bool in_code = elf.sections[section].holds_code();
  const bool in_global_memory = home && elf.sections[*home].name.starts_with(".nv.global");
  const bool is_offset = in_code && !relocation.is_operand();  // As into shared memory.
  if (has_own_copy(elf, relocation.symbol) || (is_offset && !in_global_memory)) return std::nullopt;
  if (is_offset)
    throw base::Error("it uses the variable " + name + " in a way that we do not know");
  wire::AddressPatch patch{relocation.offset, name,
                           addend_of(relocation, elf.sections[section].data)};
  if (relocation.is_operand()) {
    patch.offset += sizeof(std::uint32_t);
    patch.first_byte = relocation.type == Relocation::Type::high_operand ? 4 : 0;
    patch.bytes = 4;
  }
  return patch;
}

}  // namespace

std::vector<SharedAddress> share_variables(CubinKernel& cubin, const Listing& listing) {
  ElfFile& elf = cubin.elf;
  std::vector<SharedAddress> shared;
  const auto share = [&](std::size_t section, const std::optional<std::set<std::uint64_t>>& read) {
    edit_relocations(elf, section, [&](const Relocation& relocation) {
      if (read && !read->contains(relocation.offset)) return true;
      const std::optional<wire::AddressPatch> patch = patch_for(elf, section, relocation);
      if (patch) shared.push_back({elf.sections[section].name, *patch});
      return !patch;
    });
  };
  // Whole programs read the addresses from this bank, and linked ones have them in their code.
  if (const auto bank = elf.find_section(".nv.constant4")) share(*bank, addresses_read(listing));
  for (const CodePart& part : cubin.parts) share(part.section, std::nullopt);
  shrink_zeroed_variables(elf);
  return shared;
}

std::vector<std::string> constant_variables(const ElfFile& elf, const Listing& listing) {
  // Their bank, by number or by symbol, and where the driver puts its address before sm_90, on
  // sm_90 and after it.
  const auto may_read = [](const Statement& statement) {
    constexpr std::array kWays = {"c[0x3]", "c[`", "c[0x0][0x50]", "c[0x0][0xd0]", "c[0x0][0x120]"};
    return std::any_of(kWays.begin(), kWays.end(), [&](const char* way) {
      return statement.text.find(way) != std::string::npos;
    });
  };
  if (std::none_of(listing.statements.begin(), listing.statements.end(), may_read)) return {};
  const std::optional<std::size_t> bank = elf.find_section(".nv.constant3");
  std::vector<std::string> names;
  for (const auto& [name, entry] : elf.symbols) {
    if (entry.st_shndx == bank && entry.st_size > 0) names.push_back(name);
  }
  return names;
}

}  // namespace warpglass::sass

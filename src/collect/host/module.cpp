#include "collect/host/module.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/descriptor.h"

namespace warpglass::collect::host {
namespace {

// DWARF's numbers.
constexpr int kBx = 3;
constexpr int kBp = 6;
constexpr int kSp = 7;

Place::Base base_of(Dwarf_Word number) {
  using enum Place::Base;
  return number == kSp ? sp : number == kBp ? bp : number == kBx ? bx : unknown;
}

Place place_of(std::span<const Dwarf_Op> operations) {
  Place place;
  for (const Dwarf_Op& each : operations) {
    const auto number = static_cast<std::int64_t>(each.number);
    if (place.is_stored) return {};
    if (each.atom == DW_OP_call_frame_cfa) {
      place = {Place::Base::frame};
    } else if (each.atom == DW_OP_bregx) {
      place = {base_of(each.number), false, static_cast<std::int64_t>(each.number2)};
    } else if (each.atom >= DW_OP_breg0 && each.atom <= DW_OP_breg31) {
      place = {base_of(each.atom - DW_OP_breg0), false, number};
    } else if (each.atom == DW_OP_plus_uconst) {
      place.offset = static_cast<std::int64_t>(place.offset + each.number);
    } else if (each.atom == DW_OP_deref) {
      place.is_stored = true;
    } else {
      return {};
    }
  }
  return place;
}

Place saved_place(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* operations = nullptr;
  std::size_t size = 0;
  if (dwarf_frame_register(frame, number, room.data(), &operations, &size) != 0) return {};
  if (size == 0) return {Place::Base::unchanged};
  const Place place = place_of({operations, size});
  return place.is_stored ? Place() : Place{place.base, true, place.offset};
}

UnwindRule read_rule(Dwarf_CFI* source, Address address) {
  Dwarf_Frame* frame = nullptr;
  if (source == nullptr || dwarf_cfi_addrframe(source, address, &frame) != 0) return {};
  const std::unique_ptr<void, decltype(&std::free)> owner(frame, std::free);
  UnwindRule rule;
  const int returns = dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal_return);
  Dwarf_Op* operations = nullptr;
  std::size_t size = 0;
  if (returns < 0 || dwarf_frame_cfa(frame, &operations, &size) != 0) return {};
  rule.frame = place_of({operations, size});
  rule.return_address = saved_place(frame, returns);
  rule.bp = saved_place(frame, kBp);
  rule.bx = saved_place(frame, kBx);
  rule.is_outermost = rule.return_address.base == Place::Base::unchanged;
  return rule;
}

// Going by sections, libdw misses a search table that follows the rules, as in LLVM's libraries,
// and then reads all rules. With the sections' names hidden, it goes by segments.
Dwarf_CFI* rules_by_segment(Elf* elf) {
  Elf64_Ehdr& header = *elf64_getehdr(elf);
  const Elf64_Half names = std::exchange(header.e_shstrndx, 0);
  Dwarf_CFI* rules = dwarf_getcfi_elf(elf);
  header.e_shstrndx = names;
  return rules;
}

struct SymbolTable {
  std::span<const Elf64_Sym> symbols;
  Elf* elf = nullptr;
  std::size_t texts = 0;

  SymbolTable(Elf* file, Elf64_Word type) : elf(file) {
    for (Elf_Scn* each = nullptr; elf != nullptr && (each = elf_nextscn(elf, each)) != nullptr;) {
      const Elf64_Shdr* header = elf64_getshdr(each);
      if (header == nullptr || header->sh_type != type) continue;
      const Elf_Data* data = elf_getdata(each, nullptr);
      if (data == nullptr || data->d_buf == nullptr) continue;
      symbols = {static_cast<const Elf64_Sym*>(data->d_buf), data->d_size / sizeof(Elf64_Sym)};
      texts = header->sh_link;
    }
  }

  std::string_view name(const Elf64_Sym& symbol) const {
    const char* text = elf_strptr(elf, texts, symbol.st_name);
    const std::string_view whole = text != nullptr ? text : "";
    return whole.substr(0, whole.find('@'));
  }
};

std::string debug_file_of(Elf* elf) {
  const void* id = nullptr;
  const ssize_t size = elf != nullptr ? dwelf_elf_gnu_build_id(elf, &id) : 0;
  std::string path = "/usr/lib/debug/.build-id/";
  for (ssize_t i = 0; i < size; ++i) {
    path += fmt::format("{:02x}{}", static_cast<const std::uint8_t*>(id)[i], i == 0 ? "/" : "");
  }
  return path + ".debug";
}

// The kernel gives every process the same one.
std::vector<char> own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  const auto* start = reinterpret_cast<const char*>(header);
  return {start, start + header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize};
}

template <typename T>
T number_at(std::span<const std::uint8_t> bytes, std::size_t offset) {
  T number;
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

}  // namespace

// Functions are chained by the kilobyte in which they start. That takes one pass, where sorting
// PyTorch's would hold sampling up.
class Module::Names {
 public:
  Names(SymbolTable table, Extent code)
      : table_(table), start_(code.start), last_(bucket(code.end) + 1), earlier_(size()) {
    for (std::uint32_t i = 1; i < size(); ++i) {
      const Elf64_Sym& symbol = table_.symbols[i];
      const bool is_code = symbol.st_value >= code.start && symbol.st_value < code.end;
      if (!is_code || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      earlier_[i] = std::exchange(last_[bucket(symbol.st_value)], i);
    }
  }

  // Of aliases, the one that a programmer would write.
  std::string_view find(Address address, Address lowest_start) const {
    constexpr std::size_t kMostBuckets = 1024;
    const auto rank = [](std::string_view name) {
      return std::tuple(name.empty(), name.find_first_not_of('_'), name.size());
    };
    std::string_view best;
    const std::size_t first = bucket(address);
    if (first >= last_.size()) return best;
    for (std::size_t back = 0;
         back <= std::min({first, kMostBuckets, (address - lowest_start) / 1024 + 1}) &&
         best.empty();
         ++back) {
      for (std::uint32_t i = last_[first - back]; i != 0; i = earlier_[i]) {
        const Elf64_Sym& symbol = table_.symbols[i];
        if (address - symbol.st_value >= symbol.st_size) continue;
        if (const std::string_view name = table_.name(symbol); rank(name) < rank(best)) best = name;
      }
    }
    return best;
  }

 private:
  std::size_t size() const { return table_.symbols.size(); }
  std::size_t bucket(Address address) const { return (address - start_) / 1024; }

  SymbolTable table_;
  Address start_;
  std::vector<std::uint32_t> last_;     // By bucket.
  std::vector<std::uint32_t> earlier_;  // By symbol.
};

Module::ElfPointer Module::open(const std::string& path) {
  ElfPointer elf(nullptr, elf_end);
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return elf;
  const base::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file) elf.reset(elf_begin(file.get(), ELF_C_READ_MMAP_PRIVATE, nullptr));
  if (elf && (elf64_getehdr(elf.get()) == nullptr || elf_cntl(elf.get(), ELF_C_FDDONE) != 0)) {
    elf.reset();
  }
  return elf;
}

Module::Module(std::string path)
    : path_(std::move(path)), elf_(nullptr, elf_end), debug_elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  if (path_ == "[vdso]") {
    vdso_ = own_vdso();
    elf_.reset(elf_memory(vdso_.data(), vdso_.size()));
  } else if (path_.starts_with('/')) {
    elf_ = open(path_);
  }
  if (!elf_) return;
  read_segments();
  if (!kCanUnwind) return;
  rules_source_ = table_.empty() ? dwarf_getcfi_elf(elf_.get()) : rules_by_segment(elf_.get());
}

Module::~Module() {
  if (rules_source_ != nullptr) dwarf_cfi_end(rules_source_);
}

void Module::read_segments() {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf_.get(), &size);
  image_ = {reinterpret_cast<const std::uint8_t*>(bytes), size};
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_.get(), i, &header) != nullptr; ++i) {
    if (header.p_offset > size || header.p_filesz > size - header.p_offset) continue;
    const Segment segment{header.p_vaddr, header.p_offset, header.p_filesz};
    if (header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0) code_.push_back(segment);
    if (header.p_type == PT_GNU_EH_FRAME) read_function_table(segment);
  }
}

// libdw searches this table too, but does not tell where a function starts.
void Module::read_function_table(const Segment& header) {
  constexpr std::size_t kHeaderBytes = 12;
  constexpr std::array<std::uint8_t, 4> kUsual{1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                               DW_EH_PE_datarel | DW_EH_PE_sdata4};
  const std::span bytes = image_.subspan(header.offset, header.size);
  if (bytes.size() < kHeaderBytes || !std::ranges::equal(bytes.first(4), kUsual)) return;
  const std::size_t size = std::size_t{8} * number_at<std::uint32_t>(bytes, 8);
  table_ = bytes.subspan(kHeaderBytes, std::min(size, bytes.size() - kHeaderBytes));
  table_address_ = header.address;
}

Address Module::bias(Address start, std::uint64_t offset) const {
  for (const Segment& each : code_) {
    if (offset < each.offset + each.size) return start - offset + each.offset - each.address;
  }
  return start - offset;
}

const UnwindRule& Module::rule(Address address) {
  const auto [place, is_new] = rules_.try_emplace(address);
  if (is_new) place->second = read_rule(rules_source_, address);
  return place->second;
}

std::optional<Extent> Module::function(Address address) const {
  const auto start_of = [this](std::size_t entry) -> Address {
    return table_address_ + number_at<std::int32_t>(table_, entry * 8);
  };
  const std::size_t entries = table_.size() / 8;
  std::size_t next = 0;
  for (std::size_t end = entries; next < end;) {
    const std::size_t middle = (next + end) / 2;
    start_of(middle) <= address ? next = middle + 1 : end = middle;
  }
  if (next == 0 || code_.empty()) return std::nullopt;
  return Extent{start_of(next - 1),
                next < entries ? start_of(next) : code_.back().address + code_.back().size};
}

std::string_view Module::name(Address address) {
  if (code_.empty()) return {};
  if (!names_) {
    SymbolTable table(elf_.get(), SHT_SYMTAB);
    if (table.symbols.empty()) {
      debug_elf_ = open(debug_file_of(elf_.get()));
      table = SymbolTable(debug_elf_.get(), SHT_SYMTAB);
    }
    if (table.symbols.empty()) table = SymbolTable(elf_.get(), SHT_DYNSYM);
    constexpr Address kMostCodeBytes = Address{1} << 32;
    const Address start = code_.front().address;
    const Address size = std::min(code_.back().address + code_.back().size - start, kMostCodeBytes);
    names_ = std::make_unique<Names>(table, Extent{start, start + size});
  }
  return names_->find(address, function(address).value_or(Extent()).start);
}

std::optional<Address> Module::exported(std::string_view name) const {
  const SymbolTable table(elf_.get(), SHT_DYNSYM);
  for (const Elf64_Sym& symbol : table.symbols) {
    if (symbol.st_shndx != SHN_UNDEF && table.name(symbol) == name) return symbol.st_value;
  }
  return std::nullopt;
}

std::span<const std::uint8_t> Module::code(Address address, std::size_t size) const {
  for (const Segment& each : code_) {
    const Address offset = address - each.address;
    if (offset < each.size) {
      return image_.subspan(each.offset + offset, std::min(size, each.size - offset));
    }
  }
  return {};
}

}  // namespace warpglass::collect::host

#include "isa/sass/elf_file.h"

#include <gelf.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "base/descriptor.h"
#include "base/error.h"
#include "isa/limits.h"
#include "isa/sass/generation_capsules.h"

namespace warpglass::sass {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

// ptxas writes about five.
constexpr std::size_t kMostSegments = 256;

template <typename T>
T* checked(T* result) {
  if (result == nullptr) throw damaged(elf_errmsg(-1));
  return result;
}

// Sections and names may overlap, and sections ask for padding. So a small damaged file could stand
// for any number of bytes.
class Allowance {
 public:
  explicit Allowance(std::size_t file_bytes) : left_(8 * file_bytes + (std::size_t{4} << 20)) {}

  void spend(std::uint64_t bytes) {
    if (bytes > left_) throw damaged("its parts are far larger than the file");
    left_ -= bytes;
  }
  std::string copy(std::string_view bytes) {
    spend(bytes.size());
    return std::string(bytes);
  }

 private:
  std::uint64_t left_;
};

bool in_file(const Elf64_Shdr& header) {
  return header.sh_type != SHT_NOBITS;
}

std::uint64_t aligned(std::uint64_t offset, std::uint64_t alignment) {
  return alignment <= 1 ? offset : (offset + alignment - 1) / alignment * alignment;
}

bool holds(const Elf64_Phdr& segment, const Elf64_Shdr& section) {
  if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_offset < segment.p_offset) return false;
  const std::uint64_t end = segment.p_offset + segment.p_filesz;
  if (in_file(section)) return section.sh_offset < end;
  return (segment.p_flags & PF_W) != 0 && section.sh_offset <= aligned(end, section.sh_addralign);
}

// Keeps the offset of a name that has not changed, and appends one that has.
Elf64_Word name_offset(std::string& table, Elf64_Word old_offset, const std::string& name) {
  if (old_offset < table.size() && name == table.c_str() + old_offset) return old_offset;
  const auto offset = static_cast<Elf64_Word>(table.size());
  table.append(name).push_back('\0');
  return offset;
}

}  // namespace

base::Error damaged(const std::string& why) {
  return base::Error("the cubin is damaged: " + why);
}

ElfFile::ElfFile(std::string_view bytes) {
  isa::kBinaryLimit.check(bytes.size());
  Allowance allowance(bytes.size());
  elf_version(EV_CURRENT);
  std::string image = without_capsules(bytes);
  const ElfHandle elf(checked(elf_memory(image.data(), image.size())), elf_end);
  if (elf_kind(elf.get()) != ELF_K_ELF) throw base::Error("the module is not a cubin");
  header = *checked(elf64_getehdr(elf.get()));
  std::size_t count = 0;
  elf_getshdrnum(elf.get(), &count);
  elf_getshdrstrndx(elf.get(), &section_names_);

  for (std::size_t index = 0; index < count; ++index) {
    Elf_Scn* handle = checked(elf_getscn(elf.get(), index));
    Section& section = sections.emplace_back();
    checked(gelf_getshdr(handle, &section.header));
    section.name =
        allowance.copy(checked(elf_strptr(elf.get(), section_names_, section.header.sh_name)));
    allowance.spend(section.header.sh_addralign);
    if (section.header.sh_type == SHT_SYMTAB) symbol_table_ = index;
    if (index == 0 || !in_file(section.header) || section.header.sh_size == 0) continue;
    const Elf_Data* data = checked(elf_rawdata(handle, nullptr));
    section.data = allowance.copy({static_cast<const char*>(data->d_buf), data->d_size});
  }
  if (symbol_table_ == 0) throw damaged("it has no symbol table");
  const Section& table = sections[symbol_table_];
  for (const Elf64_Sym& entry : items_of<Elf64_Sym>(table.data)) {
    const char* name = checked(elf_strptr(elf.get(), table.header.sh_link, entry.st_name));
    symbols.push_back({allowance.copy(name), entry});
  }
  if (symbols.empty()) throw damaged("it has no symbols");
  if (header.e_phnum > kMostSegments) throw damaged("it has too many segments");

  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    Segment& segment = segments_.emplace_back();
    checked(gelf_getphdr(elf.get(), static_cast<int>(index), &segment.header));
    for (std::size_t member = 1; member < sections.size(); ++member) {
      if (holds(segment.header, sections[member].header)) segment.sections.push_back(member);
    }
  }
}

std::optional<std::size_t> ElfFile::find_section(std::string_view name) const {
  const auto found = std::find_if(sections.begin(), sections.end(),
                                  [&](const Section& section) { return section.name == name; });
  if (found == sections.end()) return std::nullopt;
  return found - sections.begin();
}

ElfFile::Section& ElfFile::section(std::string_view name) {
  if (const auto index = find_section(name)) return sections[*index];
  throw base::Error("the cubin has no section " + std::string(name));
}

std::optional<std::size_t> ElfFile::section_of(std::uint32_t symbol) const {
  if (symbol >= symbols.size()) throw damaged("a symbol is missing");
  const std::size_t index = symbols[symbol].entry.st_shndx;
  if (index == SHN_UNDEF || index >= sections.size()) return std::nullopt;
  return index;
}

std::optional<std::size_t> ElfFile::owner_of(std::size_t section) const {
  const Elf64_Shdr& described = sections[section].header;
  // For code and symbol tables the field holds other things.
  if (sections[section].holds_code() || described.sh_type == SHT_SYMTAB || described.sh_info == 0 ||
      described.sh_info >= sections.size()) {
    return std::nullopt;
  }
  return described.sh_info;
}

void ElfFile::keep_sections(const std::vector<bool>& kept) {
  const std::size_t symbol_names = sections[symbol_table_].header.sh_link;
  if (!kept[0] || !kept[symbol_table_] || !kept[symbol_names] || !kept[section_names_]) {
    throw damaged("its tables pass for parts of a function");
  }
  std::vector<Elf64_Word> renumbered(sections.size());
  std::exclusive_scan(kept.begin(), kept.end(), renumbered.begin(), Elf64_Word{0});
  for (std::uint32_t index = 0; index < symbols.size(); ++index) {
    const std::optional<std::size_t> section = section_of(index);
    if (!section) continue;
    symbols[index].entry.st_shndx = static_cast<Elf64_Section>(renumbered[*section]);
    if (!kept[*section]) symbols[index] = {};
  }
  for (Segment& segment : segments_) {
    const bool had_members = !segment.sections.empty();
    std::erase_if(segment.sections, [&](std::size_t index) { return !kept[index]; });
    for (std::size_t& index : segment.sections) index = renumbered[index];
    if (had_members && segment.sections.empty()) segment.header.p_type = PT_NULL;
  }
  std::erase_if(segments_, [](const Segment& each) { return each.header.p_type == PT_NULL; });

  std::vector<Section> remaining;
  for (std::size_t index = 0; index < sections.size(); ++index) {
    if (!kept[index]) continue;
    Elf64_Shdr& described = sections[index].header;
    if (const std::optional<std::size_t> owner = owner_of(index)) {
      described.sh_info = renumbered[*owner];
    }
    if (described.sh_link < sections.size()) described.sh_link = renumbered[described.sh_link];
    remaining.push_back(std::move(sections[index]));
  }
  sections = std::move(remaining);
  symbol_table_ = renumbered[symbol_table_];
  section_names_ = renumbered[section_names_];
  header.e_shnum = static_cast<Elf64_Half>(sections.size());
  header.e_shstrndx = static_cast<Elf64_Half>(section_names_);
  header.e_phnum = static_cast<Elf64_Half>(segments_.size());
}

void ElfFile::drop_unused_names() {
  sections[section_names_].data.assign(1, '\0');
  sections[sections[symbol_table_].header.sh_link].data.assign(1, '\0');
  for (Symbol& symbol : symbols) symbol.entry.st_name = 0;
  for (Section& section : sections) section.header.sh_name = 0;
}

void ElfFile::store_names() {
  std::vector<Elf64_Sym> entries;
  std::string& symbol_names = sections[sections[symbol_table_].header.sh_link].data;
  for (Symbol& symbol : symbols) {
    symbol.entry.st_name = name_offset(symbol_names, symbol.entry.st_name, symbol.name);
    entries.push_back(symbol.entry);
  }
  sections[symbol_table_].data = bytes_of(entries);
  for (Section& section : sections) {
    section.header.sh_name =
        name_offset(sections[section_names_].data, section.header.sh_name, section.name);
  }
}

// Keeps the order that ptxas uses: sections, section table, segment table.
void ElfFile::lay_out() {
  std::vector<std::size_t> order(sections.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return sections[a].header.sh_offset < sections[b].header.sh_offset;
  });
  std::uint64_t offset = sizeof header;
  for (const std::size_t index : order) {
    Elf64_Shdr& section = sections[index].header;
    section.sh_offset = offset = aligned(offset, section.sh_addralign);
    if (in_file(section)) offset += section.sh_size = sections[index].data.size();
  }
  header.e_shoff = aligned(offset, 8);
  header.e_phoff = segments_.empty() ? 0 : header.e_shoff + sections.size() * sizeof(Elf64_Shdr);

  for (auto& [segment, members] : segments_) {
    if (members.empty()) {
      segment.p_offset = header.e_phoff;
      segment.p_filesz = segment.p_memsz = segments_.size() * sizeof(Elf64_Phdr);
      continue;
    }
    std::uint64_t start = header.e_shoff;
    std::uint64_t end = 0;
    std::uint64_t zeroed = 0;
    for (const std::size_t index : members) {
      const Elf64_Shdr& section = sections[index].header;
      start = std::min(start, section.sh_offset);
      if (in_file(section)) {
        end = std::max(end, section.sh_offset + section.sh_size);
      } else {
        zeroed = aligned(zeroed, section.sh_addralign) + section.sh_size;
      }
    }
    segment.p_offset = start;
    segment.p_filesz = std::max(start, end) - start;
    segment.p_memsz = segment.p_filesz + zeroed;
  }
}

std::string ElfFile::write() {
  store_names();
  lay_out();
  const base::Descriptor file(memfd_create("cubin", MFD_CLOEXEC));
  const ElfHandle elf(checked(elf_begin(file.get(), ELF_C_WRITE, nullptr)), elf_end);
  elf_flagelf(elf.get(), ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);
  Elf64_Ehdr* new_header = checked(elf64_newehdr(elf.get()));
  if (!segments_.empty()) {
    Elf64_Phdr* next = checked(elf64_newphdr(elf.get(), segments_.size()));
    for (const Segment& segment : segments_) *next++ = segment.header;
  }
  for (std::size_t index = 1; index < sections.size(); ++index) {
    Elf_Scn* handle = checked(elf_newscn(elf.get()));
    *checked(elf64_getshdr(handle)) = sections[index].header;
    if (sections[index].data.empty()) continue;
    Elf_Data* data = checked(elf_newdata(handle));
    data->d_buf = sections[index].data.data();
    data->d_size = sections[index].data.size();
    data->d_align = 1;
  }
  *new_header = header;
  new_header->e_version = EV_CURRENT;

  const std::int64_t size = elf_update(elf.get(), ELF_C_WRITE);
  if (size < 0) throw base::Error(std::string("cannot write the twin: ") + elf_errmsg(-1));
  std::string bytes(static_cast<std::size_t>(size), '\0');
  if (pread(file.get(), bytes.data(), bytes.size(), 0) != size) {
    throw base::system_error("cannot write the twin");
  }
  // libelf insists on version 1, but older cubins keep their toolkit's version in this field.
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

}  // namespace warpglass::sass

#include "isa/common/elf_reader.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "isa/limits.h"

namespace warpglass::isa {
namespace {

using OpenElf = std::unique_ptr<Elf, decltype(&elf_end)>;

// libelf may write to the memory that it is given.
OpenElf open_elf(std::string& bytes) {
  elf_version(EV_CURRENT);
  return {elf_memory(bytes.data(), bytes.size()), elf_end};
}

void require(bool holds) {
  if (!holds) throw base::Error("it is a damaged ELF file, or one that is cut short");
}

std::string name_at(Elf* elf, std::size_t table, std::size_t offset) {
  const char* name = elf_strptr(elf, table, offset);
  require(name != nullptr);
  return name;
}

void add_notes(Elf_Data* data, std::string_view section, ElfContents& contents) {
  GElf_Nhdr note;
  std::size_t owner = 0;
  std::size_t bytes = 0;
  for (std::size_t at = 0; (at = gelf_getnote(data, at, &note, &owner, &bytes)) != 0;) {
    const std::string_view name = section.substr(owner, note.n_namesz);
    contents.notes.push_back({std::string(name.substr(0, name.find('\0'))), note.n_type,
                              section.substr(bytes, note.n_descsz)});
  }
}

void add_functions(Elf* elf, Elf_Data* data, std::size_t names, ElfContents& contents) {
  GElf_Sym symbol;
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    contents.functions.emplace(name_at(elf, names, symbol.st_name), symbol.st_value);
  }
}

using Row = LineTable::Row;

std::map<std::uint64_t, Row> rows_of(Dwarf* dwarf) {
  std::map<std::uint64_t, Row> rows;
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  for (Dwarf_Off at = 0;
       dwarf_next_lines(dwarf, at, &at, &unit, nullptr, nullptr, &lines, &count) == 0;) {
    for (std::size_t index = 0; index < count; ++index) {
      Dwarf_Line* line = dwarf_onesrcline(lines, index);
      Dwarf_Addr address = 0;
      const char* path = dwarf_linesrc(line, nullptr, nullptr);
      Row row{path != nullptr ? path : ""};
      bool ends = false;
      dwarf_lineaddr(line, &address);
      dwarf_lineno(line, &row.line);
      dwarf_lineendsequence(line, &ends);
      if (ends) rows.try_emplace(address);
      if (!ends) rows[address] = row;
    }
  }
  return rows;
}

}  // namespace

ElfContents::ElfContents(std::string_view bytes) {
  kBinaryLimit.check(bytes.size());
  std::string copy(bytes);
  const OpenElf elf = open_elf(copy);
  GElf_Ehdr header{};
  std::size_t names = 0;
  require(gelf_getehdr(elf.get(), &header) != nullptr && elf_getshdrstrndx(elf.get(), &names) == 0);
  require(elf_nextscn(elf.get(), nullptr) != nullptr);
  flags = header.e_flags;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf.get(), each)) != nullptr;) {
    GElf_Shdr section{};
    require(gelf_getshdr(each, &section) != nullptr);
    if (section.sh_type == SHT_NOBITS) continue;
    require(section.sh_offset <= bytes.size() &&
            section.sh_size <= bytes.size() - section.sh_offset);
    const std::string_view held = bytes.substr(section.sh_offset, section.sh_size);
    sections[name_at(elf.get(), names, section.sh_name)] = held;
    if (section.sh_type == SHT_NOTE) add_notes(elf_getdata(each, nullptr), held, *this);
    if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM) {
      add_functions(elf.get(), elf_getdata(each, nullptr), section.sh_link, *this);
    }
  }
}

std::optional<std::uint16_t> elf_machine(std::string_view bytes) {
  Elf64_Ehdr header{};
  if (!bytes.starts_with(ELFMAG)) return std::nullopt;
  std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  return header.e_machine;
}

LineTable::LineTable(std::string_view elf) {
  std::string copy(elf);
  const OpenElf opened = open_elf(copy);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      opened ? dwarf_begin_elf(opened.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end);
  if (dwarf) rows_ = rows_of(dwarf.get());
}

void LineTable::apply(Kernel& kernel) const {
  std::map<std::string_view, FileId> files;
  for (Instruction& instruction : kernel.instructions) {
    const auto after = rows_.upper_bound(instruction.address);
    if (after == rows_.begin()) continue;
    const auto& [path, line] = std::prev(after)->second;
    if (path.empty() || line <= 0) continue;
    const auto [file, is_new] = files.try_emplace(path, kernel.files.size());
    if (is_new) kernel.files.push_back({path});
    instruction.inline_stack = {{file->second, static_cast<std::uint32_t>(line)}};
  }
}

}  // namespace warpglass::isa

#pragma once

#include <elf.h>

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace warpglass::sass {

base::Error damaged(const std::string& why);

// A section's bytes as an array of T; a partial last item is left out.
template <typename T>
std::vector<T> items_of(std::string_view bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(T));
  return items;
}

template <typename T>
std::string bytes_of(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

// A 64-bit ELF file whose sections can change size. The indices of symbols never change.
class ElfFile {
 public:
  struct Section {
    std::string name;
    Elf64_Shdr header{};
    std::string data;

    bool holds_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
  };

  struct Symbol {
    std::string name;
    Elf64_Sym entry{};
  };

  // Throws base::Error if the bytes are not a whole ELF file with a symbol table.
  explicit ElfFile(std::string_view bytes);

  std::optional<std::size_t> find_section(std::string_view name) const;
  // Throws base::Error if there is none.
  Section& section(std::string_view name);

  // Empty for a symbol that the loader must find elsewhere.
  std::optional<std::size_t> section_of(std::uint32_t symbol) const;
  // The section that this one describes or serves, as a table of relocations does.
  std::optional<std::size_t> owner_of(std::size_t section) const;

  // Removes the others, which renumbers these, and blanks the symbols that lay in them.
  void keep_sections(const std::vector<bool>& kept);
  // Only where nothing but symbols and sections points into the tables of names.
  void drop_unused_names();

  // Lays the sections out afresh, which updates their headers.
  std::string write();

  Elf64_Ehdr header{};
  std::vector<Section> sections;
  std::vector<Symbol> symbols;

 private:
  struct Segment {
    Elf64_Phdr header{};
    std::vector<std::size_t> sections;  // Empty for the segment table's own.
  };

  void store_names();
  void lay_out();

  std::vector<Segment> segments_;
  std::size_t symbol_table_ = 0;
  std::size_t section_names_ = 0;
};

}  // namespace warpglass::sass

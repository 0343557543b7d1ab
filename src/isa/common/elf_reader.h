// Reads the parts of a 64-bit ELF file that code objects and zebins are made of.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpglass/kernel.h"

namespace warpglass::isa {

struct ElfContents {
  struct Note {
    std::string owner;
    std::uint32_t type = 0;
    std::string_view bytes;
  };

  // Points into `bytes`. Throws base::Error if they are damaged.
  explicit ElfContents(std::string_view bytes);

  std::uint32_t flags = 0;
  std::map<std::string, std::string_view> sections;
  std::multimap<std::string, std::uint64_t> functions;
  std::vector<Note> notes;
};

// Empty unless the bytes start as an ELF file does.
std::optional<std::uint16_t> elf_machine(std::string_view bytes);

// Empty for a file without DWARF.
class LineTable {
 public:
  explicit LineTable(std::string_view elf);

  // Gives each instruction its line.
  void apply(Kernel& kernel) const;

  struct Row {
    std::string path;
    int line = 0;  // 0 after the end of a sequence.
  };

 private:
  std::map<std::uint64_t, Row> rows_;
};

}  // namespace warpglass::isa

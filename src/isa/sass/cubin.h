#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "isa/sass/attributes.h"
#include "isa/sass/call_graph.h"
#include "isa/sass/elf_file.h"
#include "isa/sass/generation.h"

namespace warpglass::sass {

// 90 for sm_90.
std::uint32_t sm_of(const Elf64_Ehdr& header);

// The kernel's symbol. Throws base::Error if there is none.
std::uint32_t find_kernel(const ElfFile& elf, const std::string& name);

// One section of a kernel's code. Addresses in the kernel count through all of them in turn.
struct CodePart {
  std::size_t section = 0;
  std::uint32_t symbol = 0;
  std::uint32_t start = 0;  // Its address in the kernel.
  std::uint32_t bytes = 0;
  std::vector<Attribute> attributes;  // Their offsets count from `start`.
};

// What a kernel may call besides its own code, from the least to the most that can be changed.
enum class OutsideCalls : std::uint8_t {
  none,
  fatal,    // Only a failed assertion, which never returns.
  driver,   // printf, malloc and the like.
  foreign,  // Separately compiled functions through pointers, which lead into the original module.
};

// One kernel of a cubin, and what the cubin says about it.
struct CubinKernel {
  // Throws base::Error if the cubin is damaged, lacks the kernel or is of an unknown generation.
  CubinKernel(std::string_view cubin, std::string kernel_name);
  // For a walk through the kernels, which reads the module once. It is of no use until `turn_to`
  // has succeeded, and that throws likewise.
  explicit CubinKernel(ElfFile module);
  void turn_to(std::string kernel_name);

  const ElfFile::Section& code() const { return elf.sections[elf.symbols[symbol].entry.st_shndx]; }
  std::vector<Attribute>& attributes() { return parts[0].attributes; }
  // By the address of each indirect jump, the addresses that it can reach.
  std::map<std::uint32_t, std::vector<std::uint32_t>> indirect_targets() const;
  // Where one more 64-bit argument would lie, counted from the first.
  std::uint32_t next_argument_offset() const { return (argument_bytes + 7) / 8 * 8; }

  ElfFile elf;
  std::string name;
  Generation generation;
  std::uint32_t symbol = 0;
  std::vector<CodePart> parts;  // Its own, then the separately compiled functions that it calls.
  OutsideCalls outside_calls = OutsideCalls::none;
  std::uint32_t registers = 0;  // For each lane; the hardware keeps the top two for itself.
  std::uint32_t arguments = 0;
  std::uint32_t argument_bytes = 0;
  bool is_for_opencl = false;

 private:
  std::map<std::uint32_t, std::uint32_t> register_counts_;  // By symbol.
  std::multimap<std::uint32_t, CallFact> calls_;            // Likewise.
};

}  // namespace warpglass::sass

// Intel's ELF format for compiled kernels.
#pragma once

#include <functional>

#include "isa/machine_kernel.h"

namespace warpglass::xe {

struct Platform {
  std::string_view family;
  std::string_view device;        // As ocloc names it.
  std::string_view disassembler;  // As iga64 does.
  std::uint32_t register_bytes = 32;
  std::uint32_t first_product = 0;  // The numbers that zebins have for it.
  std::uint32_t last_product = 0;
};

// Null if the family is not Intel's.
const Platform* find_platform(std::string_view family);

bool is_zebin(std::string_view bytes);

// Gives the output of `iga64 -d -Xprint-pc -Xprint-deps`.
using Disassembler = std::function<std::string(std::string_view code, const Platform&)>;

// Throws base::Error.
std::vector<isa::MachineKernel> decode(std::string_view zebin, const isa::Wanted& wanted,
                                       const Disassembler& disassemble);

// Some compilers write line tables only beside their older format. Takes those of each kernel whose
// code is the same there.
void add_older_lines(std::string_view zebin, std::string_view older, std::string_view debug_data,
                     std::vector<isa::MachineKernel>& kernels);

}  // namespace warpglass::xe

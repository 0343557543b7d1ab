// Modules to and from their binary form. Everything here throws base::Error for a damaged module.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/spirv/module.h"
#include "wire/messages.h"

namespace warpglass::isa::spirv {

// One instruction, not yet parsed.
struct RawOp {
  spv::Op code = spv::OpNop;
  std::span<const std::uint32_t> words;  // All but the first.
  std::uint32_t offset = 0;
};

// In the host's byte order, whichever the module has.
Words to_words(std::string_view bytes);
std::vector<RawOp> split_ops(const Words& binary);

// Leaves out debug information, which compilers often write wrongly; LineTable reads that.
Module parse(const Words& binary);
std::string serialize(const Module& module);

// The validator's first complaint; empty for a valid module.
std::string find_fault(std::string_view bytes);
// Throws with that complaint about `what`.
void validate(std::string_view bytes, const std::string& what);
// One line for each instruction.
std::string disassemble(std::string_view bytes);

// The module with these values as the defaults of its specialization constants.
std::string specialize(std::string_view bytes,
                       std::span<const wire::SpecializationConstant> constants);

}  // namespace warpglass::isa::spirv

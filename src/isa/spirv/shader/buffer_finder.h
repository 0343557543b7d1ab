#pragma once

#include "isa/spirv/word_code.h"
#include "wire/shader.h"

namespace warpglass::isa::spirv {

// The way from a shader's twin to its buffer; see wire/shader.h.
class BufferFinder {
 public:
  // Adds the push constant, or the specialisation constants. Throws base::Error.
  BufferFinder(Builder& builder, const Definitions& original, wire::Stage stage,
               std::uint32_t push_offset);

  // Whether the address can be 0.
  bool may_find_none() const { return mailbox_ != 0; }
  // The buffer's address.
  Id find(WordCode& code) const;
  // The same, but memory lies `offset` behind it even if there is no buffer: lavapipe loads from an
  // address that all lanes share even in a branch that none takes.
  Id find_readable(WordCode& code, std::uint64_t offset) const;

 private:
  void add_push_constant(const Definitions& original, std::uint32_t offset);
  Id add_constant(std::uint32_t id, std::uint32_t bits);

  Builder& builder_;
  Id slot_ = 0;
  Id mailbox_ = 0;
  Id pushed_ = 0;
  std::uint32_t member_ = 0;
};

}  // namespace warpglass::isa::spirv

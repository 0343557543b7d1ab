#pragma once

#include <span>
#include <string>

#include "isa/rewriter.h"
#include "isa/spirv/decode.h"
#include "isa/spirv/shader/newer_hints.h"

namespace warpglass::isa::spirv {

// One entry point of a Vulkan shader module. Its twin is a module that holds that one alone, with
// the program's specialisation constants as its defaults.
class ShaderRewriter : public Rewriter {
 public:
  ShaderRewriter(const wire::VulkanShader& shader, const std::string& name,
                 const SourceReader& read_source);

  const Kernel& kernel() const override { return decoded_.kernel; }
  const std::string& original_code() const override { return code_; }
  std::string target() const override;
  bool counts_its_lanes() const override { return true; }
  bool has_groups() const override { return stage_ == wire::Stage::compute; }
  using Rewriter::rewrite;
  wire::TwinCode rewrite(std::span<const Counter> counters,
                         const Recording& recording) const override;

 private:
  NewerHints hints_;
  std::string code_;
  std::string entry_;
  wire::Stage stage_;
  wire::ShaderTarget target_;
  Module module_;
  Decoded decoded_;
};

}  // namespace warpglass::isa::spirv

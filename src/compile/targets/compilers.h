// What the files for each vendor share.
#pragma once

#include <filesystem>

#include "base/files.h"
#include "base/process.h"
#include "compile/targets/targets.h"

namespace warpglass::compile {

using Words = std::vector<std::string>;

// `subject` ends in its verb. The remedy names `package` too, since an installed Warpglass has no
// scripts.
base::Error not_installed(const std::string& subject, const std::string& package);
// The first of `names` that is installed. Throws base::Error.
std::string require_program(const Words& names, const std::string& package,
                            const std::vector<std::filesystem::path>& folders = {});
// Such as "clang", of the newest LLVM.
std::string require_llvm(const std::string& tool);
std::string require_cuda(const std::string& tool);
std::string require_intel(const std::string& tool);
// The folder of ROCm's.
std::string require_device_libraries();

Words joined(std::initializer_list<Words> parts);

// A folder for one build's files, and what its compilers said.
class Workshop {
 public:
  std::string path(std::string_view name) const { return folder_.path() / name; }
  // Returns its path.
  std::string keep(std::string_view name, std::string_view bytes) const;
  // For compilers that trip over a byte-order mark. Messages name the original.
  std::string keep_source(const Input& input, std::string_view prefix = {});

  // Throws base::Error, with the program's own words, unless it succeeds.
  base::CommandResult run(const Words& words) const;
  // Likewise, and keeps its warnings.
  void compile(const Words& words);
  const std::string& messages() const { return messages_; }

 private:
  std::string with_original_name(std::string text) const;

  base::TemporaryDirectory folder_;
  std::string copy_;
  std::string original_;
  std::string messages_;
};

// A shader's source as SPIR-V.
std::string shader_to_spirv(const Input& input, Workshop& workshop);

Built build_for_nvidia(const Input& input, const device::Family* target, const isa::Wanted& wanted);
Built build_for_amd(const Input& input, const device::Family* target, const isa::Wanted& wanted);
Built build_for_intel(const Input& input, const device::Family* target, const isa::Wanted& wanted);
Built build_with_radv(const Input& input, const device::Family& target);

}  // namespace warpglass::compile

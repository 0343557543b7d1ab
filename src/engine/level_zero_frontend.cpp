#include "base/error.h"
#include "base/files.h"
#include "engine/frontends.h"
#include "isa/common/elf_reader.h"
#include "isa/spirv/binary.h"
#include "isa/spirv/kernel_rewriter.h"

namespace warpglass::engine {
namespace {

struct Source {
  std::string spirv;
  std::string options;
};

// A native binary has their values built in, and its SPIR-V only the defaults.
void refuse_constants(std::string_view spirv) {
  const isa::spirv::Words binary = isa::spirv::to_words(spirv);
  for (const isa::spirv::RawOp& op : isa::spirv::split_ops(binary)) {
    if (op.code != spv::OpDecorate || op.words.size() < 2 || op.words[1] != spv::DecorationSpecId)
      continue;
    throw base::Error("its native binary does not tell the values of its specialisation constants",
                      "load it as SPIR-V, or clear the program's kernel cache");
  }
}

// A binary for several devices is an archive. Each zebin in it has the SPIR-V, or else one more
// member does, under the section names of the format before zebin.
Source source_in(std::string_view binary) {
  constexpr std::string_view kElfMagic = "\177ELF";
  Source source;
  for (std::size_t at = binary.find(kElfMagic); at != std::string_view::npos;
       at = at == 0 ? std::string_view::npos : binary.find(kElfMagic, at + 1)) {
    const isa::ElfContents elf(binary.substr(at));
    for (const auto& [name, bytes] : elf.sections) {
      if (name == ".spv" || name == "SPIRV Object") source.spirv = bytes;
      if (name == ".misc.buildOptions" || name == "BuildOptions")
        source.options = bytes.substr(0, bytes.find('\0'));
    }
    if (source.spirv.empty()) continue;
    refuse_constants(source.spirv);
    return source;
  }
  throw base::Error("the program loaded it as a native binary that holds no SPIR-V",
                    "build it without ocloc's -exclude_ir, or clear the program's kernel cache");
}

Source source_of(const wire::LevelZeroModule& module) {
  const bool is_native = module.code.starts_with("\177ELF") || module.code.starts_with("!<arch>");
  return is_native ? source_in(module.code) : Source{module.code, module.options};
}

class LevelZeroRewriter : public isa::spirv::KernelRewriter {
 public:
  LevelZeroRewriter(const wire::LevelZeroModule& module, const Source& source,
                    const std::string& kernel)
      : KernelRewriter(isa::spirv::specialize(source.spirv, module.constants), kernel,
                       {.has_int64_atomics = module.has_int64_atomics},
                       [&](const std::string& path) {
                         return base::try_read_file(std::filesystem::path(module.directory) / path);
                       }),
        options_(source.options) {}

  std::string target() const override { return KernelRewriter::target() + options_; }

  wire::TwinCode rewrite(std::span<const isa::Counter> counters,
                         const isa::Recording& recording) const override {
    wire::TwinCode twin = KernelRewriter::rewrite(counters, recording);
    twin.build_options = options_;
    return twin;
  }

 private:
  std::string options_;
};

}  // namespace

std::unique_ptr<isa::Rewriter> open_level_zero_kernel(const wire::LevelZeroModule& module,
                                                      const std::string& kernel) {
  return std::make_unique<LevelZeroRewriter>(module, source_of(module), kernel);
}

}  // namespace warpglass::engine

// NVIDIA's OpenCL driver keeps its machine code to itself, so its assembler makes that again.
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "compile/ptx.h"
#include "compile/sources.h"
#include "engine/frontends.h"
#include "isa/limits.h"
#include "isa/sass/cubin.h"
#include "isa/sass/rewriter.h"
#include "wire/archive.h"

namespace warpglass::engine {
namespace {

bool is_cubin(std::string_view binary) {
  return binary.starts_with(ELFMAG);
}

std::string cubin_of(const std::string& binary, const wire::OpenClProgram& program,
                     const base::Cache& cache) {
  if (is_cubin(binary)) return binary;
  const compile::OpenClDevice device = compile::device_of(program);
  const std::vector<std::string> options = compile::assembler_options(*program.nvidia, device);
  return cache.find_or_make({"assemble", binary, wire::encode(options), device.driver_version},
                            [&] { return compile::assemble(binary, options); });
}

// A twin is a module of its own, and OpenCL cannot give us the address of the original's variable.
void require_no_variables(const std::string& binary, const std::string& kernel) {
  constexpr const char* kRemedy = "pass the data in a buffer";
  if (!is_cubin(binary)) {
    if (const auto name = compile::reachable_variable(binary, kernel)) {
      throw base::Error(
          "it uses the program-scope variable " + *name + ", which a twin cannot share", kRemedy);
    }
    return;
  }
  const sass::ElfFile elf(binary);
  if (elf.find_section(".nv.global") || elf.find_section(".nv.global.init")) {
    throw base::Error("its cubin has program-scope variables, which a twin cannot share", kRemedy);
  }
}

std::string code_of(const sass::CubinKernel& kernel) {
  std::string code;
  for (const sass::CodePart& part : kernel.parts) code += kernel.elf.sections[part.section].data;
  return code;
}

// Lines are of use only if asking for them changed no instruction.
std::optional<std::string> cubin_with_lines(const sass::CubinKernel& original,
                                            const wire::OpenClProgram& program,
                                            const base::Cache& cache) try {
  if (program.nvidia->binary_with_lines.empty()) return std::nullopt;
  std::string cubin = cubin_of(program.nvidia->binary_with_lines, program, cache);
  if (code_of(sass::CubinKernel(cubin, original.name)) == code_of(original)) return cubin;
  return std::nullopt;
} catch (const base::Error&) {
  return std::nullopt;
}

// nvdisasm is slow to start, so one listing serves all the kernels of a small program.
std::string symbols_to_list(const std::string& cubin, const std::string& kernel) {
  constexpr std::size_t kSmallCubinBytes = 1 << 20;
  const sass::CubinKernel listed(cubin, kernel);
  if (cubin.size() > kSmallCubinBytes) return sass::symbols_of(listed);
  std::string symbols;
  for (std::size_t index = 0; index < listed.elf.symbols.size(); ++index) {
    const Elf64_Sym& entry = listed.elf.symbols[index].entry;
    if (ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_size > 0 && entry.st_value == 0) {
      symbols += (symbols.empty() ? "" : ",") + std::to_string(index);
    }
  }
  return symbols;
}

// nvdisasm names a source line only where it changes, even from one section to the next.
std::string with_line_in_each_section(std::string_view listing) {
  std::string result;
  std::string last_notes;
  bool follows_note = false;
  bool is_section_start = false;
  for (const std::string_view line : base::split(listing, '\n')) {
    const std::string_view text = base::trim(line);
    if (text.starts_with(".section")) is_section_start = true;
    if (text.starts_with("//## File")) {
      if (!std::exchange(follows_note, true)) last_notes.clear();
      last_notes.append(line) += '\n';
    } else if (text.starts_with("/*")) {
      if (is_section_start && !follows_note) result += last_notes;
      is_section_start = follows_note = false;
    }
    result.append(line) += '\n';
  }
  return result;
}

// The compiler puts the current folder in front of every relative name.
void name_and_read(SourceFile& file, const wire::OpenClProgram& program) {
  const std::filesystem::path path = std::filesystem::path(file.path).lexically_normal();
  const std::string inner = path.lexically_relative(program.nvidia->directory);
  file.path = inner.empty() || inner.starts_with("../") ? path.string() : inner;
  for (std::size_t unit = 0; unit < program.units.size(); ++unit) {
    if (file.path == wire::unit_marker(unit)) file.path = compile::name_of(program.units[unit]);
  }
  if (auto text = compile::read_source(program, file.path)) file.text = std::move(text);
}

class NvidiaRewriter : public isa::Rewriter {
 public:
  NvidiaRewriter(std::unique_ptr<isa::Rewriter> rewriter, std::uint32_t registers,
                 const wire::OpenClProgram& program)
      : rewriter_(std::move(rewriter)), registers_(registers), kernel_(rewriter_->kernel()) {
    lines_ = base::digest({program.nvidia->binary_with_lines, program.nvidia->directory});
    for (SourceFile& file : kernel_.files) {
      name_and_read(file, program);
      lines_ = base::digest({lines_, file.path});
    }
  }

  const Kernel& kernel() const override { return kernel_; }
  const std::string& original_code() const override { return rewriter_->original_code(); }
  std::string target() const override { return rewriter_->target() + " OpenCL " + lines_; }

  wire::TwinCode rewrite(std::span<const isa::Counter> counters,
                         const isa::Recording& recording) const override {
    wire::TwinCode twin = rewriter_->rewrite(counters, recording);
    twin.original_registers = registers_;
    twin.registers = sass::CubinKernel(twin.code, twin.kernel).registers;
    return twin;
  }

 private:
  std::unique_ptr<isa::Rewriter> rewriter_;
  std::uint32_t registers_;
  Kernel kernel_;
  std::string lines_;  // Keeps twins of one code and different sources apart.
};

}  // namespace

std::unique_ptr<isa::Rewriter> open_nvidia_opencl_kernel(const wire::OpenClProgram& program,
                                                         const std::string& kernel,
                                                         const base::Cache& cache) {
  const std::string& binary = program.nvidia->binary;
  (is_cubin(binary) ? isa::kBinaryLimit : isa::kPtxLimit).check(binary.size());
  require_no_variables(binary, kernel);
  const std::string cubin = cubin_of(binary, program, cache);
  const sass::CubinKernel original(cubin, kernel);
  const std::string listed = cubin_with_lines(original, program, cache).value_or(cubin);
  const auto disassemble = [&](const std::string& /*symbols*/) {
    return with_line_in_each_section(
        list_functions(listed, symbols_to_list(listed, kernel), cache));
  };
  return std::make_unique<NvidiaRewriter>(
      sass::open_kernel(cubin, kernel, disassemble, sass::Loader::opencl), original.registers,
      program);
}

}  // namespace warpglass::engine

// CUDA through nvcc, OpenCL C through clang, PTX through ptxas, and cubins and fatbins.

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/cuda_parts.h"

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "compile/targets/compilers.h"
#include "isa/sass/machine_code.h"

namespace warpglass::compile {
namespace {

namespace fs = std::filesystem;

long number_in(std::string_view text) {
  return std::strtol(std::string(text).c_str(), nullptr, 10);
}

// Of a name that ends as "sm_90", "sm_90a.cubin" or "sm_80.ptx".
long generation_of(std::string_view name) {
  const std::size_t at = name.rfind("sm_");
  return at == std::string_view::npos ? 0 : number_in(name.substr(at + 3));
}

class Builder {
 public:
  Builder(const Input& input, const device::Family* target, const isa::Wanted& wanted)
      : input_(input), target_(target != nullptr ? target->name : ""), wanted_(wanted) {}

  Built build() && {
    if (input_.language == Language::cubin) add(input_.bytes);
    if (input_.language == Language::fatbin) unpack();
    if (input_.language == Language::ptx) assemble(workshop_.keep_source(input_), input_.options);
    if (input_.language == Language::cuda) compile_cuda();
    if (input_.language == Language::opencl) compile_opencl();
    read_messages();
    return std::move(built_);
  }

 private:
  void add(std::string_view cubin) {
    const sass::Disassembler disassemble = [&](std::string_view bytes) {
      const auto nvdisasm = base::find_nvdisasm();
      if (!nvdisasm) throw base::Error("nvdisasm was not found", base::kInstallNvdisasm);
      return workshop_.run({*nvdisasm, "-c", "-gi", workshop_.keep("listed.cubin", bytes)}).output;
    };
    std::ranges::move(sass::decode_all(cubin, wanted_, disassemble),
                      std::back_inserter(built_.kernels));
  }

  void make_cubin(const Words& command, const Words& options, const Words& files) try {
    const bool names_target =
        std::ranges::any_of(options, [](const auto& each) { return each.starts_with("-arch"); });
    workshop_.compile(joined({command,
                              {"-lineinfo", "-o", workshop_.path("kernels.cubin")},
                              names_target ? Words() : Words{"-arch=" + target_},
                              options,
                              files}));
    add(base::read_file(workshop_.path("kernels.cubin")));
  } catch (const base::Error& error) {
    if (!base::contains(error.what(), "option 'gpu-name'") &&
        !base::contains(error.what(), "Unsupported gpu architecture"))
      throw;
    throw base::Error(error.what(),
                      "choose another target, or another toolkit: CUDA 13 starts at sm_75");
  }

  void assemble(const std::string& ptx, const Words& options) {
    make_cubin({require_cuda("ptxas"), "-v"}, options, {ptx});
  }

  void compile_cuda() {
    make_cubin({require_cuda("nvcc"), "-cubin", "-Xptxas", "-v"},
               joined({input_.preprocessing, input_.options}), {"-x", "cu", input_.path});
  }

  void compile_opencl() {
    constexpr const char* kLibrary = "/usr/lib/clc/nvptx64--nvidiacl.bc";
    if (!fs::exists(kLibrary)) throw not_installed("libclc is", "the package libclc-19");
    const std::string ptx = workshop_.path("kernels.ptx");
    workshop_.compile(
        joined({{require_llvm("clang"), "-target", "nvptx64--nvidiacl", "-march=sm_70", "-S", "-O3",
                 "-gline-directives-only", "-fno-dwarf-directory-asm", "-Wno-linker-warnings",
                 "-Xclang", "-mlink-builtin-bitcode", "-Xclang", kLibrary, "-o", ptx},
                input_.preprocessing,
                input_.options,
                {"-x", "cl", fs::absolute(input_.path)}}));
    const std::string text = base::read_file(ptx);
    if (base::contains(text, "_image")) {
      throw base::Error("images cannot be compiled for NVIDIA without its driver",
                        "leave those kernels out, or give the PTX that the driver made");
    }
    // clang may put a label for its line tables in the middle of a call.
    std::string mended;
    for (const std::string_view line : base::split(text, '\n')) {
      if (!line.starts_with("$L__tmp")) mended.append(line).append("\n");
    }
    assemble(workshop_.keep("kernels.ptx", mended), {});
    for (isa::MachineKernel& kernel : built_.kernels) {
      kernel.warnings.emplace_back(
          "clang stands in for the driver's OpenCL compiler, whose code may differ; a required "
          "group size is lost");
    }
  }

  // By generation.
  std::map<long, Words> extract(const char* option, std::string_view ending) const {
    base::run({.arguments = {require_cuda("cuobjdump"), option, "all", fs::absolute(input_.path)},
               .directory = workshop_.path("")});
    std::map<long, Words> files;
    for (const auto& entry : fs::directory_iterator(workshop_.path(""))) {
      if (entry.path().extension() == ending)
        files[generation_of(entry.path().filename().string())].push_back(entry.path());
    }
    for (auto& [generation, paths] : files) std::ranges::sort(paths);
    return files;
  }

  // As the driver chooses: the newest cubins that the target runs, and else the newest PTX.
  void unpack() {
    std::map<long, Words> cubins = extract("-xelf", ".cubin");
    const long asked = generation_of(target_);
    Words held;
    for (const auto& [generation, paths] : cubins)
      held.push_back("sm_" + std::to_string(generation));
    if (asked != 0) {
      std::erase_if(cubins, [&](const auto& each) {
        return each.first > asked || each.first / 10 != asked / 10;
      });
      if (!cubins.empty()) cubins.erase(cubins.begin(), std::prev(cubins.end()));
    }
    for (const auto& [generation, paths] : cubins) {
      for (const std::string& path : paths) add(base::read_file(path));
    }
    if (!cubins.empty()) return;
    const std::map<long, Words> sources = extract("-xptx", ".ptx");
    const auto newer = sources.upper_bound(asked);
    if (newer == sources.begin()) {
      throw base::Error(
          input_.path + " has no machine code" + (asked != 0 ? " for " + target_ : ""),
          held.empty() ? "name a --target for its PTX" : "choose " + base::list_of(held));
    }
    for (const std::string& path : std::prev(newer)->second) assemble(path, {});
  }

  // Takes the spills from what `ptxas -v` says, and leaves the warnings.
  void read_messages() {
    constexpr std::string_view kFunction = "Function properties for ";
    std::map<std::string_view, long> spills;
    std::string_view function;
    for (const std::string_view line : base::split(workshop_.messages(), '\n')) {
      if (const std::size_t at = line.find(kFunction); at != std::string_view::npos) {
        function = line.substr(at + kFunction.size());
      } else if (base::contains(line, "bytes spill stores")) {
        spills[function] = number_in(line.substr(line.find(',') + 1));
      } else if (!line.empty() && !line.starts_with("ptxas info")) {
        built_.messages.append(line).append("\n");
      }
    }
    for (isa::MachineKernel& kernel : built_.kernels) {
      if (const auto found = spills.find(kernel.code.name); found != spills.end())
        kernel.allocation.spill_bytes = found->second;
    }
  }

  const Input& input_;
  std::string target_;
  const isa::Wanted& wanted_;
  Workshop workshop_;
  Built built_;
};

}  // namespace

Built build_for_nvidia(const Input& input, const device::Family* target,
                       const isa::Wanted& wanted) {
  return Builder(input, target, wanted).build();
}

}  // namespace warpglass::compile

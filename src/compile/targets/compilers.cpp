#include "compile/targets/compilers.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"

namespace warpglass::compile {
namespace {

namespace fs = std::filesystem;

// The device libraries that scripts/install takes are of this version.
constexpr int kUsualLlvm = 19;
constexpr int kNewestLlvm = 24;

std::string require_glslang() {
  return require_program({"glslangValidator", "glslang"}, "the package glslang-tools");
}

}  // namespace

base::Error not_installed(const std::string& subject, const std::string& package) {
  return base::Error(subject + " not installed",
                     "install " + package + ", or run `scripts/install analyze`");
}

std::string require_program(const Words& names, const std::string& package,
                            const std::vector<fs::path>& folders) {
  for (const std::string& name : names) {
    if (const auto found = base::find_program(name, folders)) return *found;
  }
  throw not_installed(names.front() + " is", package);
}

std::string require_llvm(const std::string& tool) {
  Words names;
  for (int version = kUsualLlvm; version <= kNewestLlvm; ++version) {
    names.push_back(tool + '-' + std::to_string(version));
  }
  names.push_back(tool);
  return require_program(names, "the packages clang-19, lld-19 and llvm-19",
                         {"/opt/rocm/llvm/bin"});
}

std::string require_cuda(const std::string& tool) {
  const fs::path toolkit = base::environment("CUDA_HOME").value_or("/usr/local/cuda");
  return require_program({tool}, "the CUDA toolkit",
                         {toolkit / "bin", base::data_directory() / "cuda/bin"});
}

std::string require_intel(const std::string& tool) {
  return require_program({tool}, "the packages intel-opencl-icd and libigc-tools");
}

std::vector<Route> routes() {
  const auto route = [](const char* purpose, const auto& find) -> Route {
    try {
      return {purpose, base::list_of(find(), "and")};
    } catch (const base::Error& error) {
      return {purpose, "", error};
    }
  };
  return {route("NVIDIA",
                [] {
                  return Words{require_cuda("nvcc"), require_cuda("cuobjdump")};
                }),
          route("AMD",
                [] {
                  return Words{require_llvm("clang"), require_llvm("llvm-objdump"),
                               require_device_libraries()};
                }),
          route("Intel",
                [] {
                  return Words{require_intel("ocloc"), require_intel("iga64")};
                }),
          route("shaders", [] { return Words{require_glslang()}; })};
}

Words joined(std::initializer_list<Words> parts) {
  Words words;
  for (const Words& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

std::string Workshop::keep(std::string_view name, std::string_view bytes) const {
  base::write_file(path(name), bytes);
  return path(name);
}

std::string Workshop::keep_source(const Input& input, std::string_view prefix) {
  original_ = input.path;
  return copy_ = keep("source", std::string(prefix).append(input.bytes));
}

std::string Workshop::with_original_name(std::string text) const {
  for (std::size_t at = 0; !copy_.empty() && (at = text.find(copy_, at)) != std::string::npos;
       at += original_.size()) {
    text.replace(at, copy_.size(), original_);
  }
  return text;
}

base::CommandResult Workshop::run(const Words& words) const {
  base::CommandResult result = base::run({words});
  if (result.status == 0) return result;
  const std::string said = with_original_name(result.output + result.errors);
  throw base::Error(fs::path(words.front()).filename().string() + " failed with status " +
                    std::to_string(result.status) + ":\n" + std::string(base::trim(said)));
}

void Workshop::compile(const Words& words) {
  const base::CommandResult result = run(words);
  messages_ += with_original_name(result.output + result.errors);
}

std::string shader_to_spirv(const Input& input, Workshop& workshop) try {
  Words words{require_glslang(),
              "--quiet",
              "-V",
              "--target-env",
              "vulkan1.1",
              "--auto-map-bindings",
              "--auto-map-locations",
              "-S",
              input.stage,
              "-I" + fs::absolute(input.path).parent_path().string(),
              "-o",
              workshop.path("shader.spv")};
  const std::string entry = input.entry.empty() ? "main" : input.entry;
  // HLSL numbers each kind of resource from 0.
  if (input.language == Language::hlsl) {
    words = joined({words,
                    {"-D", "-e", entry, "--hlsl-iomap", "--shift-texture-binding", "128",
                     "--shift-sampler-binding", "256", "--shift-uav-binding", "384"}});
  }
  workshop.compile(
      joined({words, input.preprocessing, input.options, {workshop.keep_source(input)}}));
  return base::read_file(workshop.path("shader.spv"));
} catch (const base::Error& error) {
  if (input.language != Language::hlsl || !base::contains(error.what(), "Entry point not found"))
    throw;
  throw base::Error(error.what(), "name the shader's function with --entry");
}

}  // namespace warpglass::compile

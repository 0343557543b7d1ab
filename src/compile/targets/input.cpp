#include "compile/targets/input.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "isa/amdgcn/code_object.h"
#include "isa/common/elf_reader.h"
#include "isa/sass/footprint.h"
#include "isa/spirv/binary.h"
#include "isa/xe/zebin.h"

namespace warpglass::compile {
namespace {

using enum Language;

constexpr std::array<std::pair<std::string_view, Language>, 12> kLanguages{{{"opencl", opencl},
                                                                            {"cl", opencl},
                                                                            {"cuda", cuda},
                                                                            {"cu", cuda},
                                                                            {"cuh", cuda},
                                                                            {"ptx", ptx},
                                                                            {"glsl", glsl},
                                                                            {"comp", glsl},
                                                                            {"vert", glsl},
                                                                            {"frag", glsl},
                                                                            {"hlsl", hlsl},
                                                                            {"fx", hlsl}}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kStages{
    {{"comp", "comp"},
     {"compute", "comp"},
     {"cs", "comp"},
     {"vert", "vert"},
     {"vertex", "vert"},
     {"vs", "vert"},
     {"frag", "frag"},
     {"fragment", "frag"},
     {"pixel", "frag"},
     {"ps", "frag"},
     {"fs", "frag"}}};

template <typename Value, std::size_t kSize>
std::optional<Value> look_up(const std::array<std::pair<std::string_view, Value>, kSize>& table,
                             std::string_view word) {
  const std::string plain = base::plain_spelling(word);
  for (const auto& [name, value] : table) {
    if (name == plain) return value;
  }
  return std::nullopt;
}

bool has_kernels(std::string_view spirv) {
  const isa::spirv::Words words = isa::spirv::to_words(spirv);
  return std::ranges::any_of(isa::spirv::split_ops(words), [](const auto& op) {
    return op.code == spv::OpEntryPoint && !op.words.empty() &&
           op.words[0] == spv::ExecutionModelKernel;
  });
}

std::optional<Language> language_of_binary(std::string_view bytes) {
  if (bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03")) {
    return has_kernels(bytes) ? kernel_spirv : shader_spirv;
  }
  if (sass::is_cubin(bytes)) return cubin;
  if (amdgcn::is_code_object(bytes)) return code_object;
  if (xe::is_zebin(bytes)) return zebin;
  if (base::contains(
          bytes.substr(0,
                       isa::elf_machine(bytes) || bytes.starts_with("!<arch>") ? bytes.size() : 4),
          "\x50\xed\x55\xba")) {
    return fatbin;
  }
  if (!isa::elf_machine(bytes)) return std::nullopt;
  throw base::Error(
      "it holds no kernels that can be read",
      "give the source, a program with CUDA kernels, a cubin, a zebin or a code object");
}

Language language_of(const Input& input, const std::optional<std::string>& asked) {
  constexpr const char* kChoices = "--language takes opencl, cuda, ptx, glsl or hlsl";
  if (const auto found = language_of_binary(input.bytes)) return *found;
  if (input.bytes.starts_with("\xff\xfe") || input.bytes.starts_with("\xfe\xff")) {
    throw base::Error("it is in UTF-16", "save it as UTF-8");
  }
  const std::string name = asked.value_or(input.path.substr(input.path.rfind('.') + 1));
  if (const auto found = look_up(kLanguages, name)) return *found;
  throw base::Error(
      asked ? "there is no language named '" + *asked + "'" : "its name does not tell its language",
      kChoices);
}

std::string stage_of(const Input& input, const std::optional<std::string>& asked) {
  const std::string name = std::filesystem::path(input.path).filename();
  const std::vector<std::string_view> parts = base::split(asked ? *asked : name, '.');
  for (std::size_t index = parts.size(); index-- > 0;) {
    if (const auto found = look_up(kStages, parts[index])) return std::string(*found);
  }
  if (!asked &&
      (base::contains(input.bytes, "numthreads") || base::contains(input.bytes, "local_size_x")))
    return "comp";
  throw base::Error(
      asked ? "there is no stage named '" + *asked + "'" : "its name does not tell its stage",
      "--stage takes compute, vertex or fragment");
}

}  // namespace

std::string_view name_of(Language language) {
  constexpr std::array<std::string_view, 11> kNames{"OpenCL C",
                                                    "CUDA",
                                                    "PTX",
                                                    "GLSL",
                                                    "HLSL",
                                                    "SPIR-V with kernels",
                                                    "SPIR-V with shaders",
                                                    "a cubin",
                                                    "a fatbin",
                                                    "a code object",
                                                    "a zebin"};
  return kNames.at(static_cast<std::size_t>(language));
}

Input read_input(const std::string& path, const std::optional<std::string>& language,
                 const std::optional<std::string>& stage) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  Input input{path, base::read_file(path)};
  if (input.bytes.starts_with(kByteOrderMark)) input.bytes.erase(0, kByteOrderMark.size());
  try {
    if (input.bytes.empty()) throw base::Error("it is empty");
    input.language = language_of(input, language);
    if (input.language == glsl || input.language == hlsl) input.stage = stage_of(input, stage);
  } catch (const base::Error& error) {
    throw base::Error(path + ": " + error.what(), error.remedy());
  }
  return input;
}

}  // namespace warpglass::compile

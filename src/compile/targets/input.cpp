#include "compile/targets/input.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "isa/amdgcn/code_object.h"
#include "isa/common/elf_reader.h"
#include "isa/limits.h"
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

constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";

bool is_spirv(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

bool may_embed_fatbin(std::string_view bytes) {
  return isa::elf_machine(bytes) || bytes.starts_with("!<arch>");
}

std::string language_name(const std::string& path, const std::optional<std::string>& asked) {
  return asked.value_or(path.substr(path.rfind('.') + 1));
}

std::optional<Language> language_of_binary(std::string_view bytes) {
  if (is_spirv(bytes)) return has_kernels(bytes) ? kernel_spirv : shader_spirv;
  if (sass::is_cubin(bytes)) return cubin;
  if (amdgcn::is_code_object(bytes)) return code_object;
  if (xe::is_zebin(bytes)) return zebin;
  if (may_embed_fatbin(bytes) ? base::contains(bytes, kFatbinMagic)
                              : bytes.starts_with(kFatbinMagic)) {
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
  const std::string name = language_name(input.path, asked);
  if (const auto found = look_up(kLanguages, name)) return *found;
  if (!asked && base::contains(std::string_view(input.bytes), std::string_view("\0", 1))) {
    throw base::Error("it is not text, SPIR-V, a cubin, a fatbin, a zebin or a code object",
                      "give the source, or compile it again");
  }
  throw base::Error(
      asked ? "there is no language named '" + *asked + "'" : "its name does not tell its language",
      kChoices);
}

const isa::SizeLimit& limit_for(std::string_view start, std::string_view language) {
  if (is_spirv(start)) return isa::kSpirvLimit;
  if (sass::is_cubin(start) || amdgcn::is_code_object(start) || xe::is_zebin(start))
    return isa::kBinaryLimit;
  if (may_embed_fatbin(start) || start.starts_with(kFatbinMagic)) return isa::kFatbinLimit;
  return look_up(kLanguages, language) == ptx ? isa::kPtxLimit : isa::kSourceLimit;
}

// Its first bytes tell the limit, so that a file beyond it is not read. A pipe has no size to ask.
void read_within_limit(std::ifstream& file, std::string_view language, Input& input) {
  std::array<char, 65536> buffer{};
  const auto read_more = [&] {
    input.bytes.append(buffer.data(), file.read(buffer.data(), buffer.size()).gcount());
  };
  read_more();
  const isa::SizeLimit& limit = limit_for(input.bytes, language);
  std::error_code unknown;
  if (const std::uintmax_t size = std::filesystem::file_size(input.path, unknown); !unknown) {
    limit.check(size);
    input.bytes.reserve(size);
  }
  for (; file; limit.check(input.bytes.size())) read_more();
  if (file.bad()) throw base::system_error("cannot read it");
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
  std::ifstream file(path, std::ios::binary);
  if (!file) throw base::system_error("cannot open " + path);
  Input input{path};
  try {
    read_within_limit(file, language_name(path, language), input);
    if (input.bytes.starts_with(kByteOrderMark)) input.bytes.erase(0, kByteOrderMark.size());
    if (input.bytes.empty()) throw base::Error("it is empty");
    input.language = language_of(input, language);
    if (input.language == glsl || input.language == hlsl) input.stage = stage_of(input, stage);
  } catch (const base::Error& error) {
    throw base::Error(path + ": " + error.what(), error.remedy());
  }
  return input;
}

}  // namespace warpglass::compile

#include "cli/kernel_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/names.h"
#include "base/spelling.h"
#include "compile/build_options.h"
#include "device/local.h"

namespace warpglass::cli {

void add_source_arguments(SourceOptions& options, Command& command) {
  constexpr const char* kHeading = "Compiling";
  command.arguments.insert(
      command.arguments.end(),
      {{"-D", "NAME[=VALUE]", &options.macros, "Define a macro", kHeading},
       {"-I", "DIR", &options.folders, "Look for headers there", kHeading},
       {"--options", "WORDS", &options.options,
        "For the compiler, as in --options=-cl-fast-relaxed-math", kHeading},
       {"-x,--language",
        "NAME",
        &options.language,
        "opencl, cuda, ptx, glsl or hlsl (default: by its name)",
        kHeading,
        {"opencl", "cuda", "ptx", "glsl", "hlsl"}},
       {"--stage",
        "NAME",
        &options.stage,
        "Of a shader: compute, vertex or fragment",
        kHeading,
        {"compute", "vertex", "fragment"}},
       {"--entry", "NAME", &options.entry, "A shader's entry point (default: main)", kHeading}});
}

compile::Input read_input(const std::string& path, const SourceOptions& options) {
  compile::Input input = compile::read_input(path, options.language, options.stage);
  input.entry = options.entry;
  for (const std::string& macro : options.macros) input.preprocessing.push_back("-D" + macro);
  for (const std::string& folder : options.folders)
    input.preprocessing.push_back("-I" + std::filesystem::absolute(folder).string());
  for (const std::string& words : options.options)
    std::ranges::move(compile::split_options(words), std::back_inserter(input.options));
  if (input.is_compiled() && !(input.preprocessing.empty() && input.options.empty())) {
    throw base::Error(
        fmt::format("{} is {}, and is not compiled again", path, name_of(input.language)),
        "leave out -D, -I and --options, or give the source");
  }
  return input;
}

std::string names_of(const std::vector<isa::MachineKernel>& kernels) {
  constexpr std::size_t kMostListed = 12;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(kernels.size(), kMostListed); ++i)
    names.push_back(base::demangled(kernels[i].code.name));
  if (kernels.size() > names.size())
    names.push_back(fmt::format("one of {} more", kernels.size() - names.size()));
  return base::list_of(names);
}

bool may_be_named(const std::string& symbol, const std::optional<std::string>& asked) {
  if (!asked || asked == symbol) return true;
  const std::string name = base::demangled(symbol);
  return asked == name || asked == base::short_name(name, SIZE_MAX) ||
         base::answers_to(name, *asked);
}

std::vector<isa::MachineKernel> kernels_named(std::vector<isa::MachineKernel> kernels,
                                              const std::optional<std::string>& asked) {
  if (!asked) return kernels;
  const auto keep_if = [&](const auto& fits) {
    const auto misses = [&](const isa::MachineKernel& each) {
      return !fits(each.code.name, base::demangled(each.code.name));
    };
    if (std::ranges::all_of(kernels, misses)) return false;
    std::erase_if(kernels, misses);
    return true;
  };
  if (keep_if(
          [&](const auto& symbol, const auto& name) { return asked == symbol || asked == name; }) ||
      keep_if([&](const auto& /*symbol*/, const auto& name) {
        return asked == base::short_name(name, SIZE_MAX);
      }) ||
      keep_if([&](const auto& /*symbol*/, const auto& name) {
        return base::answers_to(name, *asked);
      })) {
    return kernels;
  }
  throw base::Error("it has no kernels named '" + *asked + "'",
                    "choose with --kernel: " + names_of(kernels));
}

device::Device local_device(const std::optional<std::string>& sysroot, const device::Family* wanted,
                            const char* remedy, std::vector<std::string>& notes) {
  std::error_code ignored;
  if (sysroot && !std::filesystem::is_directory(*sysroot, ignored)) {
    throw base::Error("--sysroot " + *sysroot + " is no folder",
                      "give one that holds sys and proc");
  }
  const auto [known, unknown] = device::find_local_cards(sysroot.value_or("/"));
  for (const device::Device& card : known) {
    if (wanted != nullptr && card.family != wanted) continue;
    const bool is_alone = known.size() + unknown.size() == 1;
    notes.emplace_back(is_alone ? "this is the card in this machine; --device chooses another"
                                : "this is the largest known card in this machine; --device "
                                  "chooses another");
    return card;
  }
  if (wanted != nullptr) return device::device_of(*wanted);
  throw base::Error(unknown.empty() ? "no GPU was found in this machine"
                                    : "this machine's GPU is not a known one: PCI ID " +
                                          base::list_of(unknown, "and"),
                    remedy);
}

}  // namespace warpglass::cli

// What the commands that read a file of kernels share. All throw base::Error.
#pragma once

#include "cli/syntax.h"
#include "compile/targets/targets.h"
#include "device/device.h"

namespace warpglass::cli {

struct SourceOptions {
  std::optional<std::string> language;
  std::optional<std::string> stage;
  std::string entry;
  std::vector<std::string> macros;
  std::vector<std::string> folders;
  std::vector<std::string> options;
};

void add_source_arguments(SourceOptions& options, Command& command);
compile::Input read_input(const std::string& path, const SourceOptions& options);

bool may_be_named(const std::string& symbol, const std::optional<std::string>& asked);
// Those that `asked` names: the one whose whole name it is, or else all that answer to it.
std::vector<isa::MachineKernel> kernels_named(std::vector<isa::MachineKernel> kernels,
                                              const std::optional<std::string>& asked);
// For a remedy: "a, b or one of 3 more".
std::string names_of(const std::vector<isa::MachineKernel>& kernels);

// The card in this machine; with `wanted`, the one of that family, or else the family. `remedy` is
// for when there is none. Adds a note on what was chosen.
device::Device local_device(const std::optional<std::string>& sysroot, const device::Family* wanted,
                            const char* remedy, std::vector<std::string>& notes);

}  // namespace warpglass::cli

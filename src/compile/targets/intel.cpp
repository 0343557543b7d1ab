// OpenCL C and SPIR-V through ocloc, and zebins.

#include <algorithm>
#include <future>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "compile/targets/compilers.h"
#include "isa/xe/zebin.h"

namespace warpglass::compile {
namespace {

namespace fs = std::filesystem;

Words ocloc_command(const Input& input, const device::Family& target, Workshop& workshop) {
  const bool is_source = input.language == Language::opencl;
  const fs::path path = fs::absolute(input.path);
  std::string options = "-g";
  for (const std::string& word :
       joined({{"-I" + path.parent_path().string()}, input.preprocessing, input.options})) {
    const bool has_space = base::contains(word, " ");
    if (is_source || !word.starts_with("-I"))
      options += ' ' + (has_space ? word.substr(0, 2) + " \"" + word.substr(2) + '"' : word);
  }
  const std::string source =
      workshop.keep_source(input, is_source ? "#line 1 \"" + path.string() + "\"\n" : "");
  return joined({{require_intel("ocloc"), "compile", "-file", source, "-device",
                  std::string(xe::find_platform(target.name)->device), "-options", options,
                  "-out_dir", workshop.path(""), "-output_no_suffix"},
                 is_source ? Words() : Words{"-spirv_input"}});
}

// Later versions add an ending.
std::string read_output(const Workshop& workshop, const std::string& name) {
  const auto bytes = base::try_read_file(workshop.path(name + ".bin"));
  return bytes ? *bytes : base::read_file(workshop.path(name));
}

// The compiler warns of spills, in registers, where older zebins tell only the space for them.
void read_messages(std::string_view said, Built& built) {
  constexpr std::string_view kSpilled = " and spilled around ";
  for (const std::string_view line : base::split(said, '\n')) {
    const std::size_t at = line.find(kSpilled);
    if (at == std::string_view::npos && !line.empty() && !line.starts_with("Build succeeded") &&
        !line.starts_with("Compilation from IR")) {
      built.messages.append(line).append("\n");
    }
    for (isa::MachineKernel& kernel : built.kernels) {
      if (at == std::string_view::npos || !base::contains(line, "kernel " + kernel.code.name + ' '))
        continue;
      const std::uint64_t registers =
          base::parse_amount(line.substr(at + kSpilled.size())).value_or(0);
      kernel.allocation.spill_bytes =
          registers * xe::find_platform(kernel.code.isa)->register_bytes;
    }
  }
}

void compile(const Words& command, const device::Family& target, Workshop& workshop) try {
  workshop.compile(joined({command, {"--format", "zebin", "-output", "kernels"}}));
} catch (const base::Error& error) {
  if (!base::contains(error.what(), "Could not determine")) throw;
  throw base::Error(std::string("this ocloc is too old for ").append(target.name),
                    "install a newer one, or choose xe_hpg_dg2_arc or xe_hpc_pvc");
}

}  // namespace

Built build_for_intel(const Input& input, const device::Family* target, const isa::Wanted& wanted) {
  Workshop workshop;
  std::future<base::CommandResult> older;
  if (!input.is_compiled()) {
    const Words command = ocloc_command(input, *target, workshop);
    if (wanted) {
      older = std::async(
          std::launch::async, base::run,
          base::Command{joined({command, {"--format", "patchtokens", "-output", "older"}})});
    }
    compile(command, *target, workshop);
  }
  const std::string zebin = input.is_compiled() ? input.bytes : read_output(workshop, "kernels");
  const xe::Disassembler disassemble = [&](std::string_view code, const xe::Platform& platform) {
    return workshop
        .run({require_intel("iga64"), "-d", "-Xprint-pc", "-Xprint-deps",
              std::string("-p=").append(platform.disassembler), workshop.keep("code", code)})
        .output;
  };
  Built built{xe::decode(zebin, wanted, disassemble)};
  read_messages(workshop.messages(), built);
  if (older.valid() && older.get().status == 0) {
    xe::add_older_lines(zebin, read_output(workshop, "older"),
                        base::try_read_file(workshop.path("older.dbg")).value_or(""),
                        built.kernels);
  }
  return built;
}

}  // namespace warpglass::compile

#include "compile/opencl_compiler.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "compile/build_options.h"
#include "compile/device_macros.h"
#include "compile/sources.h"
#include "compile/toolchain.h"
#include "wire/archive.h"

namespace warpglass::compile {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

// Enough to inline calls and keep variables in registers. More would bring in instructions and
// integer widths that the translator refuses; the driver optimises the twin anyway.
constexpr const char* kPasses =
    "-passes=function(sroa,early-cse,simplifycfg),cgscc(inline),"
    "function(sroa,early-cse,instsimplify,simplifycfg,adce),globaldce";

// Left to itself simplifycfg runs cheap conditional code for every lane, which would count work
// that the source does not ask for.
constexpr std::array kNoSpeculation{
    "-phi-node-folding-threshold=0", "-two-entry-phi-node-folding-threshold=0",
    "-speculate-one-expensive-inst=false", "-bonus-inst-threshold=0"};

// The translator turns llvm.fmuladd into mad(), which the CPU runtimes never fuse. Under another
// name it stays a call, and with its own name restored they fuse it just as they do in source.
// The names are of one length, so that they can be swapped inside a binary.
constexpr std::string_view kMultiplyAdd = "llvm.fmuladd.";
constexpr std::string_view kHiddenMultiplyAdd = "wgls.fmuladd.";

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;
       done = at + from.size()) {
    result.append(text, done, at - done).append(to);
  }
  text = std::move(result.append(text, done));
}

std::string first_error(const base::CommandResult& result) {
  const std::vector<std::string_view> lines = base::split(base::trim(result.errors), '\n');
  const auto error = std::find_if(lines.begin(), lines.end(), [](std::string_view line) {
    return base::contains(line, "error:");
  });
  if (error != lines.end()) return std::string(*error);
  if (result.errors.empty()) return "it ended with status " + std::to_string(result.status);
  return std::string(lines[0]).append(" ").append(lines.size() > 1 ? base::trim(lines[1]) : "");
}

base::CommandResult run_tool(const base::Command& command) {
  base::CommandResult result = base::run(command);
  if (result.status == 0) return result;
  throw base::Error(fs::path(command.arguments[0]).filename().string() +
                        " cannot build the program: " + first_error(result),
                    "keep to standard OpenCL C, or pass SPIR-V to clCreateProgramWithIL");
}

// A twin made from a header that the driver never saw would compute something else.
void require_unchanged(const fs::path& header, std::int64_t built_ns) {
  struct stat status {};
  if (built_ns == 0 || stat(header.c_str(), &status) != 0) return;
  if (status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec <= built_ns) return;
  throw base::Error("the header " + header.string() + " changed after the program was built",
                    "leave it as it is until the kernel's first launch");
}

// One unit of OpenCL C, laid out with its named headers as files.
class SourceUnit {
 public:
  SourceUnit(const wire::OpenClUnit& unit, const OpenClDevice& device, const Toolchain& tools)
      : unit_(unit) {
    const BuildOptions options = parse_options(unit.options);
    command_.arguments = {
        tools.clang, "-x", "cl", "-w", "-O2", "-Xclang", "-finclude-default-header"};
    append(device_arguments(device, options.standard));
    write_headers();
    const fs::path source = folder_.path() / name_of(unit);
    base::write_file(source, named_source(unit));
    // Drivers look among the named headers, then in the current folder, then where options say.
    // For <name>, only PoCL tries the current folder that early.
    const std::string folder = folder_.path();
    append({"-iquote", folder, "-iquote", ".", "-I", folder, "-ffile-prefix-map=" + folder + "=."});
    if (device.is_pocl()) append({"-I."});
    append(options.for_clang);
    append({"-I.", source, "-o", "-"});
    std::error_code ignored;
    if (fs::is_directory(unit.directory, ignored)) command_.directory = unit.directory;
  }

  // Changes when a header that the unit includes does, or when another takes its place.
  std::string identity_of_includes() const {
    if (!base::contains(unit_.code, "include") && !base::contains(unit_.options, "include")) {
      return {};
    }
    const base::CommandResult result = run_clang({"-E", "-P", "-H"});
    std::string identity = base::digest({result.output});
    // Comments and blank lines move line numbers, so the files count too. -H lists ".. path".
    for (const std::string_view line : base::split(result.errors, '\n')) {
      if (!line.starts_with('.') || !base::contains(line, " ")) continue;
      std::string path(line.substr(line.find(' ') + 1));
      const std::string text = base::try_read_file(command_.directory / path).value_or("");
      if (!path.starts_with(folder_.path().string())) {
        require_unchanged(command_.directory / path, unit_.built_ns);
      }
      replace_all(path, folder_.path().string(), "");
      identity += base::digest({path, text});
    }
    return identity;
  }

  std::string to_llvm_text() const {
    std::string text = run_clang({"-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                                  "-gline-tables-only", "-fdebug-compilation-dir=."})
                           .output;
    // In C an `inline` function has no body of its own for calls that are not inlined.
    replace_all(text, "\ndefine available_externally ", "\ndefine internal ");
    return text;
  }

 private:
  void append(const Arguments& more) {
    command_.arguments.insert(command_.arguments.end(), more.begin(), more.end());
  }

  void write_headers() {
    const fs::path& folder = folder_.path();
    for (const wire::NamedHeader& header : unit_.headers) {
      const fs::path name = fs::path(header.name).lexically_normal();
      if (name.empty() || name.is_absolute() || *name.begin() == "..") {
        throw base::Error("the header name '" + header.name + "' leaves its folder",
                          "give clCompileProgram relative names without '..'");
      }
      // Of two headers with one name, the first counts.
      if (exists(folder / name)) continue;
      create_directories((folder / name).parent_path());
      base::write_file(folder / name, header.text);
    }
  }

  base::CommandResult run_clang(const Arguments& mode) const {
    base::Command command = command_;
    command.arguments.insert(command.arguments.end(), mode.begin(), mode.end());
    return run_tool(command);
  }

  const wire::OpenClUnit& unit_;
  base::TemporaryDirectory folder_;
  base::Command command_;
};

std::string from_spirv(const std::string& spirv, const char* language, const Toolchain& tools) {
  // In this direction the translator cannot read its standard input.
  const base::TemporaryDirectory folder;
  const fs::path input = folder.path() / "module.spv";
  base::write_file(input, spirv);
  const std::string environment = std::string("--spirv-target-env=") + language;
  return run_tool({{tools.translator, "-r", environment, input, "-o", "-"}}).output;
}

std::string to_llvm(const wire::OpenClUnit& unit, const OpenClDevice& device,
                    const Toolchain& tools) {
  if (unit.format == wire::CodeFormat::spirv) return from_spirv(unit.code, "CL2.0", tools);
  if (unit.format != wire::CodeFormat::opencl_c) return unit.code;
  std::string text = SourceUnit(unit, device, tools).to_llvm_text();
  if (device.is_pocl() || device.is_intel_cpu_runtime())
    replace_all(text, kMultiplyAdd, kHiddenMultiplyAdd);
  return text;
}

// Each unit brings its language version, and the translator wants just one.
std::string keep_one_version(std::string text) {
  constexpr std::string_view kList = "\n!opencl.ocl.version = !{";
  const std::size_t start = text.find(kList);
  if (start == std::string::npos) return text;
  const std::size_t second = text.find_first_of(",}", start);
  return text.erase(second, text.find('}', start) - second);
}

std::string link(const wire::OpenClProgram& program, const OpenClDevice& device,
                 const Toolchain& tools) {
  if (program.units.size() == 1) return to_llvm(program.units[0], device, tools);
  const base::TemporaryDirectory folder;
  Arguments arguments{tools.linker, "-S", "-o", "-"};
  for (const wire::OpenClUnit& unit : program.units) {
    arguments.push_back(folder.path() / ("unit" + std::to_string(arguments.size())));
    base::write_file(arguments.back(), to_llvm(unit, device, tools));
  }
  return keep_one_version(run_tool({arguments}).output);
}

std::string translate(const std::string& bitcode, const OpenClDevice& device,
                      const Toolchain& tools) {
  Arguments arguments{tools.translator, "-", "-o", "-"};
  if (!device.spirv_version.empty()) {
    arguments.push_back("--spirv-max-version=" +
                        std::min<std::string>(device.spirv_version, "1.4"));
  }
  if (device.has("cl_intel_subgroups")) arguments.emplace_back("--spirv-ext=+SPV_INTEL_subgroups");
  std::string spirv = run_tool({arguments, bitcode}).output;
  replace_all(spirv, kHiddenMultiplyAdd, kMultiplyAdd);
  return spirv;
}

std::string identity_of(const wire::OpenClProgram& program, const OpenClDevice& device,
                        const Toolchain& tools) {
  std::string identity = tools.identity() + wire::encode(device);
  for (const wire::OpenClUnit& unit : program.units) {
    wire::OpenClUnit timeless = unit;
    timeless.built_ns = 0;
    identity += wire::encode(timeless);
    if (unit.format != wire::CodeFormat::opencl_c) continue;
    identity += SourceUnit(unit, device, tools).identity_of_includes();
  }
  return identity;
}

}  // namespace

std::string to_spirv(const wire::OpenClProgram& program, const OpenClDevice& device,
                     const base::Cache& cache) {
  if (program.units.size() == 1 && program.units[0].format == wire::CodeFormat::spirv) {
    return program.units[0].code;
  }
  const Toolchain tools = require_toolchain();
  return cache.find_or_make({"opencl to spirv", identity_of(program, device, tools)}, [&] {
    const std::string linked = link(program, device, tools);
    Arguments optimiser{tools.opt, kPasses};
    optimiser.insert(optimiser.end(), kNoSpeculation.begin(), kNoSpeculation.end());
    return translate(run_tool({optimiser, linked}).output, device, tools);
  });
}

std::string to_spir(const std::string& spirv) {
  return from_spirv(spirv, "CL1.2", require_toolchain());
}

std::string list_spir(const std::string& spir) {
  return run_tool({{require_toolchain().opt, "-S"}, spir}).output;
}

}  // namespace warpglass::compile

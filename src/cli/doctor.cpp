#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "base/cache.h"
#include "base/cuda_parts.h"
#include "cli/commands.h"
#include "collect/agents.h"
#include "collect/drivers.h"
#include "collect/level_zero_drivers.h"
#include "collect/self_test/gate.h"
#include "collect/worker.h"
#include "compile/opencl_device.h"
#include "compile/targets/targets.h"
#include "compile/toolchain.h"
#include "engine/twin.h"
#include "monitor/monitor.h"
#include "report/page.h"
#include "wire/archive.h"

namespace warpglass::cli {
namespace {

using report::Style;

class Findings {
 public:
  void section(const char* title) {
    page_.gap();
    page_.heading(title);
  }
  // Both return whether the part works.
  bool works(const std::string& text) {
    add("  ok       ", text, Style::good);
    return true;
  }
  bool lacks(const std::string& text, const std::string& remedy, const char* word = "missing") {
    add(fmt::format("  {:<9}", word), text, Style::warning);
    add("           try: ", remedy, Style::faint);
    return false;
  }
  void conclude(const std::string& text) { add("  ", text, Style::plain); }

  void print() const { page_.write(std::cout); }

 private:
  void add(const std::string& label, const std::string& text, Style style) {
    constexpr std::size_t kMostLines = 8;
    page_.paragraph(label, text, style, kMostLines);
  }

  report::Page page_{report::Terminal::of(STDOUT_FILENO)};
};

std::string verdict(const char* api, bool traced, bool counted) {
  const char* state = !traced   ? "cannot be profiled here yet"
                      : counted ? "can be traced and counted"
                                : "can be traced, but not counted";
  return fmt::format("{} programs {}.", api, state);
}

bool check_agent(Findings& findings, wire::Api api, const char* remedy) {
  const std::optional<std::filesystem::path> agent = collect::find_agent(api);
  return agent ? findings.works("agent: " + agent->string())
               : findings.lacks("our agent was not built", remedy);
}

// Asks the engine for a twin, as a program on this device would.
bool check_device(Findings& findings, const wire::OpenClProgram& device) {
  const std::string name = compile::device_of(device).name + " (" + device.platform + ")";
  wire::TwinRequest request{.kernel = "check", .opencl = device};
  request.opencl->units.push_back(
      {.code = "kernel void check(global int* x) { x[get_global_id(0)] += 1; }", .directory = "/"});
  if (device.platform == "NVIDIA CUDA") {
    request.opencl->nvidia = {.binary = ".version 6.3\n.target sm_75\n.entry check() { ret; }\n"};
  }
  try {
    collect::Worker("instrumenting a test kernel", std::chrono::minutes(1), [&] {
      return engine::make_twin(request, {}, base::Cache::for_user()).code.kernel;
    }).finish();
  } catch (const base::Error& error) {
    return findings.lacks(name + ": times only, because " + error.what(), error.remedy(), "partly");
  }
  return findings.works(name + ": times and counts");
}

std::string check_opencl(Findings& findings) {
  findings.section("OpenCL");
  bool traced = check_agent(findings, wire::Api::opencl, collect::kBuildAgents);
  if (const std::optional<compile::Toolchain> toolchain = compile::find_toolchain()) {
    findings.works("SPIR-V toolchain: " + toolchain->description());
  } else {
    findings.lacks("the SPIR-V toolchain, which counting needs",
                   std::string("run `scripts/install opencl`, or ") + compile::kInstallToolchain);
  }
  bool counted = false;
  try {
    const collect::OpenClDriver driver = collect::probe_opencl();
    if (driver.entry != wire::OpenClEntry::none) {
      const bool has_layers = driver.entry == wire::OpenClEntry::layer;
      findings.works("loader: " + driver.loader + (has_layers ? ", with layers" : ", no layers"));
    } else {
      traced = findings.lacks("an ICD loader in " + driver.loader, collect::kGetLayerLoader);
    }
    if (driver.devices.empty()) {
      traced = findings.lacks("an OpenCL runtime with a device", collect::kInstallOpenCl);
    }
    for (const wire::OpenClProgram& device : driver.devices) {
      counted = check_device(findings, device) || counted;
    }
  } catch (const base::Error& error) {
    traced = findings.lacks(error.what(), error.remedy());
  }
  return verdict("OpenCL", traced, counted);
}

bool check_gpu(Findings& findings, const collect::CudaGpu& gpu) {
  const std::string name = fmt::format("{} (sm_{})", gpu.name, gpu.generation);
  try {
    return findings.works(name + ": " + collect::self_test::examine(gpu.generation));
  } catch (const base::Error& error) {
    return findings.lacks(name + ": times only, because " + error.what(), error.remedy(), "partly");
  }
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string check_cuda(Findings& findings) {
  findings.section("CUDA");
  bool traced = check_agent(findings, wire::Api::cuda, collect::kBuildCudaAgent);
  if (const auto libraries = base::find_cupti_libraries(); !libraries.empty()) {
    findings.works("CUPTI: " + libraries.front().string());
  } else {
    traced = findings.lacks("CUPTI, which tracing needs", base::kInstallCupti);
  }
  const std::vector<base::Nvdisasm> nvdisasm = base::find_all_nvdisasm();
  if (nvdisasm.empty()) {
    findings.lacks("nvdisasm, which counting needs", base::kInstallNvdisasm);
  } else {
    findings.works(fmt::format("nvdisasm of CUDA {}: {}", version_text(nvdisasm[0].version),
                               nvdisasm[0].path.string()));
  }
  bool counted = false;
  try {
    const collect::CudaDriver driver = collect::probe_cuda();
    findings.works("NVIDIA driver for CUDA " + version_text(driver.version));
    if (!nvdisasm.empty() && nvdisasm[0].version / 1000 < driver.version / 1000) {
      findings.lacks("nvdisasm is older than the driver, and may not read newer compilers' kernels",
                     base::kInstallNvdisasm, "partly");
    }
    if (driver.gpus.empty()) {
      traced = findings.lacks("an NVIDIA GPU", "check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
    }
    for (const collect::CudaGpu& gpu : driver.gpus) counted = check_gpu(findings, gpu) || counted;
  } catch (const base::Error& error) {
    traced = findings.lacks(error.what(), error.remedy());
  }
  return verdict("CUDA", traced, counted && !nvdisasm.empty());
}

std::string check_vulkan(Findings& findings) {
  findings.section("Vulkan");
  bool traced =
      check_agent(findings, wire::Api::vulkan, "run `scripts/install build`, then build again");
  bool counted = false;
  try {
    const std::vector<collect::VulkanGpu> gpus = collect::probe_vulkan();
    if (gpus.empty())
      traced = findings.lacks("a Vulkan driver with a device", collect::kInstallVulkan);
    for (const auto& [device, lack] : gpus) {
      const std::string name = device.name + " (" + device.driver + ")";
      counted |= lack.empty() ? findings.works(name + ": times and counts")
                              : findings.lacks(
                                    fmt::format("{}: times only, because it lacks {}", name, lack),
                                    "use a newer driver", "partly");
    }
  } catch (const base::Error& error) {
    traced = findings.lacks(error.what(), error.remedy());
  }
  return verdict("Vulkan", traced, counted);
}

std::string check_level_zero(Findings& findings) {
  findings.section("Level Zero");
  const bool has_agent = check_agent(findings, wire::Api::level_zero, collect::kBuildAgents);
  const std::optional<std::string> driver = collect::find_level_zero_driver();
  driver ? findings.works("driver: " + *driver)
         : findings.lacks("an Intel GPU with a Level Zero driver", collect::kGetLevelZeroDriver);
  findings.conclude("This agent has run on a test driver only, never on Intel hardware.");
  return has_agent && driver ? "Level Zero programs will be given the agent."
                             : verdict("Level Zero", false, false);
}

void check_analyzer(Findings& findings) {
  findings.section("Compilers for `warpglass analyze`");
  for (const auto& [purpose, programs, lack] : compile::routes()) {
    lack ? findings.lacks(fmt::format("{}: {}", purpose, lack->what()), lack->remedy())
         : findings.works(fmt::format("{}: {}", purpose, programs));
  }
}

void check_monitor(Findings& findings) {
  findings.section("GPUs for `warpglass monitor`");
  const auto list_cards = [] {
    const monitor::Sample sample = monitor::Monitor({.processes = false}).sample();
    std::vector<std::string> cards;
    for (const monitor::Device& device : sample.devices) {
      std::string& card = cards.emplace_back(device.name + ", through");
      for (const std::string& source : device.sources) card.append(" ").append(source);
    }
    return wire::encode(cards);
  };
  try {
    const auto cards = wire::decode<std::vector<std::string>>(
        collect::Worker("reading the sensors", std::chrono::minutes(1), list_cards).finish());
    for (const std::string& card : cards) findings.works(card);
    if (cards.empty()) {
      findings.lacks("a GPU in /sys/class/drm or NVML",
                     "install its driver, which brings NVML for NVIDIA's");
    }
  } catch (const base::Error& error) {
    findings.lacks(error.what(), "give `run` the option --no-sensors");
  }
}

void check_cache(Findings& findings) {
  findings.section("Cache");
  const std::string folder = base::Cache::for_user().folder();
  if (access((folder + "/.").c_str(), W_OK) == 0) {
    findings.works(folder);
  } else {
    findings.lacks(folder + " cannot be written, so every run instruments its kernels anew",
                   "set WARPGLASS_CACHE_DIR to a folder that you can write to");
  }
}

int examine() {
  Findings findings;
  const std::string opencl = check_opencl(findings);
  const std::string cuda = check_cuda(findings);
  const std::string vulkan = check_vulkan(findings);
  const std::string level_zero = check_level_zero(findings);
  check_analyzer(findings);
  check_monitor(findings);
  check_cache(findings);
  findings.section("Warpglass " WARPGLASS_VERSION);
  findings.conclude(opencl);
  findings.conclude(cuda);
  findings.conclude(vulkan);
  findings.conclude(level_zero);
  findings.print();
  return 0;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Say what works on this machine, and how to get the rest",
          .action = examine};
}

}  // namespace warpglass::cli

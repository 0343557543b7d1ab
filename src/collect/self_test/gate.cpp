#include "collect/self_test/gate.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "base/cuda_parts.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "collect/ceilings/ceilings.h"
#include "collect/self_test/kernels.h"
#include "collect/worker.h"
#include "isa/sass/cubin.h"
#include "wire/archive.h"
#include "wire/environment.h"

namespace warpglass::collect::self_test {
namespace {

namespace fs = std::filesystem;
using enum Verdict::Outcome;

constexpr std::chrono::seconds kTimeout{60};

// Tells drivers and GPU models apart without starting the driver, which takes far longer.
std::string describe_machine() {
  std::set<std::string> facts;
  std::error_code ignored;
  const auto add_first_line = [&](const fs::path& path) {
    std::ifstream file(path);
    if (std::string line; std::getline(file, line)) facts.insert(line);
  };
  add_first_line("/proc/driver/nvidia/version");
  for (const auto& gpu : fs::directory_iterator("/proc/driver/nvidia/gpus", ignored)) {
    add_first_line(gpu.path() / "information");
  }
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (Dl_info origin{}; driver != nullptr && dladdr(dlsym(driver, "cuInit"), &origin) != 0) {
    const fs::path file = fs::canonical(origin.dli_fname, ignored);
    facts.insert(fmt::format("{} {}", file.filename().string(), file_size(file, ignored)));
  }
  std::string text;
  for (const std::string& fact : facts) text += fact + "\n";
  return text;
}

std::string with_folders(const char* variable, const std::vector<fs::path>& files) {
  std::string folders = base::environment(variable).value_or("");
  for (const fs::path& file : files)
    folders += (folders.empty() ? "" : ":") + file.parent_path().string();
  return fmt::format("{}={}", variable, folders);
}

// The child could not find the parts that only the profiled program's Python brought.
std::vector<std::string> child_environment() {
  const std::optional<fs::path> nvdisasm = base::find_nvdisasm();
  return {"/usr/bin/env",
          "-u",
          wire::kTwinTimeoutVariable,
          with_folders("PATH", nvdisasm ? std::vector{*nvdisasm} : std::vector<fs::path>()),
          with_folders("LD_LIBRARY_PATH", base::find_cupti_libraries()),
          fmt::format("{}=skip", kVariable),
          fmt::format("{}=skip", kCeilingsVariable),
          "CUDA_CACHE_DISABLE=1"};
}

Verdict run_and_judge(std::uint32_t sm, const fs::path& scratch, bool alone) {
  std::error_code ignored;
  const fs::path program = base::installed_part("warpglass-self-test");
  if (!exists(program, ignored)) return {not_run, program.string() + " is missing"};
  // Neither of these holds a folder's name, in which `env` and `-o` would give = and % a meaning.
  const std::string self = fmt::format("/proc/{}/exe", getpid());
  const std::string result = fmt::format("sm_{}.wg", sm);
  const std::string counted = fmt::format("{}-{}", kShapes + 1, 2 * kShapes);
  base::Command command{
      .arguments = child_environment(), .directory = scratch, .timeout = kTimeout};
  command.arguments.insert(command.arguments.end(), {self, "run", "-q", "-o", result, "--launches",
                                                     counted, "--", program, std::to_string(sm)});
  if (alone) command.arguments.emplace_back("alone");
  const base::CommandResult run = base::run(command);
  return judge(run, run.status == 0 ? read_result(scratch / result) : Observed());
}

void enforce(const Verdict& verdict, std::uint32_t sm) {
  if (verdict.outcome == failed) {
    throw base::Error(
        fmt::format("our self-test failed for sm_{} ({}), so we only trace", sm, verdict.cause),
        "`warpglass doctor` runs it again; if it still fails, please report that");
  }
  if (verdict.outcome == not_run && !sass::generation_of(sm).has_run) {
    throw base::Error(fmt::format("our self-test could not run for sm_{} ({}), so we only trace",
                                  sm, verdict.cause),
                      "run `warpglass doctor` while the GPU is idle; a pass is remembered");
  }
}

}  // namespace

Attempt in_child_process(bool alone) {
  return [alone](std::uint32_t sm, const fs::path& scratch) {
    return run_and_judge(sm, scratch, alone);
  };
}

Gate::Gate(base::Cache cache, fs::path scratch, Attempt attempt)
    : cache_(std::move(cache)), scratch_(std::move(scratch)), attempt_(std::move(attempt)) {}

void Gate::require(std::uint32_t sm) const {
  if (base::environment(kVariable) == "skip") return;
  const std::string verdict = base::Cache(scratch_, "").find_or_make({std::to_string(sm)}, [&] {
    return wire::encode(find_or_attempt(sm, false));
  });
  enforce(wire::decode<Verdict>(verdict), sm);
}

void Gate::require_for(std::istream&& cubin) const {
  Elf64_Ehdr header{};
  cubin.read(reinterpret_cast<char*>(&header), sizeof header);
  if (cubin && sass::find_generation(sass::sm_of(header))) require(sass::sm_of(header));
}

Verdict Gate::renew(std::uint32_t sm) const {
  return find_or_attempt(sm, true);
}

// What kept it from running may be gone next time, so that is thrown past the cache.
Verdict Gate::find_or_attempt(std::uint32_t sm, bool retries_failure) const try {
  const std::string subject = std::to_string(sm) + "\n" + describe_machine();
  bool is_fresh = false;
  const auto attempt = [&] {
    is_fresh = true;
    const Verdict verdict = attempt_(sm, scratch_);
    if (verdict.outcome == not_run) throw base::Error(verdict.cause);
    return wire::encode(verdict);
  };
  std::string entry = cache_.find_or_make({"self-test", subject}, attempt);
  if (retries_failure && !is_fresh && wire::decode<Verdict>(entry).outcome == failed) {
    entry = attempt();
    cache_.store({"self-test", subject}, entry);
  }
  return wire::decode<Verdict>(entry);
} catch (const base::Error& error) {
  return {not_run, error.what()};
}

std::string examine(std::uint32_t sm) {
  const std::optional<sass::Generation> generation = sass::find_generation(sm);
  if (!generation) {
    throw base::Error("we do not rewrite that generation's code",
                      fmt::format("counts need one of {}", sass::kRewrittenGenerations));
  }
  const base::TemporaryDirectory scratch;
  const Gate gate(base::Cache::for_user(), scratch.path(), in_child_process(true));
  // Loading the driver may start threads, which the caller must not have.
  const auto verdict = wire::decode<Verdict>(
      Worker("the self-test", 3 * kTimeout, [&] { return wire::encode(gate.renew(sm)); }).finish());
  enforce(verdict, sm);
  if (verdict.outcome == not_run)
    return "can be counted, but the self-test could not run: " + verdict.cause;
  if (generation->has_run) return "can be counted; it passed the self-test";
  return "can be counted; it passed the self-test, which is this generation's only check on "
         "hardware";
}

}  // namespace warpglass::collect::self_test

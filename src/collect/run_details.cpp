#include "collect/run_details.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <chrono>

#include "base/clock.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/seal.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

constexpr const char* kDetailsFile = "details";

// The names of a launcher's variables; null for those that it lacks.
struct Launcher {
  const char* rank;
  const char* ranks;
  const char* job;
};

// The innermost comes first: torchrun may run under mpirun, and mpirun under Slurm.
constexpr std::array kLaunchers{
    Launcher{"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"},
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
    Launcher{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE"},
    Launcher{"PMI_RANK", "PMI_SIZE", nullptr},
    // A batch script has SLURM_PROCID and SLURM_NTASKS too, but only srun's tasks have a step.
    Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID"}};

std::optional<std::uint32_t> number_in(const char* variable) {
  const std::string text = base::environment(variable).value_or("");
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// One spelling for each choice of ids, however the options were written.
std::string describe(const isa::Scope& scope) {
  std::string text;
  const auto add = [&](const char* name, const isa::Range& ids) {
    if (ids == isa::Range{}) return;
    text += fmt::format("{}{}:min:{}", text.empty() ? "" : ",", name, ids.first);
    if (ids.step != 1) text += fmt::format(":step:{}", ids.step);
    if (ids.last != isa::Range{}.last) text += fmt::format(":max:{}", ids.last);
  };
  add("X", scope.groups[0]);
  add("Y", scope.groups[1]);
  add("Z", scope.groups[2]);
  add("core", scope.cores);
  add("slot", scope.slots);
  return text;
}

}  // namespace

store::RunDetails place_in_job() {
  for (const Launcher& launcher : kLaunchers) {
    store::RunDetails place{.rank = number_in(launcher.rank)};
    if (!place.rank) continue;
    if (const auto ranks = number_in(launcher.ranks); ranks > place.rank) place.ranks = ranks;
    if (launcher.job != nullptr) place.job = base::environment(launcher.job).value_or("");
    return place;
  }
  return {};
}

void keep_details(const SpoolFolder& folder, std::uint64_t start_ns, const isa::Scope& scope) {
  store::RunDetails details = place_in_job();
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  details.zero_ns = now.count() - static_cast<std::int64_t>(base::now_ns() - start_ns);
  details.scope = describe(scope);
  base::write_file(folder.path() / kDetailsFile, base::seal(kDetailsFile, wire::encode(details)));
}

std::optional<store::RunDetails> kept_details(const SpoolFolder& folder) try {
  const auto bytes = base::unseal(kDetailsFile, base::read_file(folder.path() / kDetailsFile));
  return bytes ? std::optional(wire::decode<store::RunDetails>(*bytes)) : std::nullopt;
} catch (const base::Error&) {
  return std::nullopt;
}

}  // namespace warpglass::collect

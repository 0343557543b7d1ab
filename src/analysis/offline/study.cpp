#include "analysis/offline/study.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/offline/liveness.h"

namespace warpglass::analysis::offline {
namespace {

constexpr std::uint64_t kUsualGroup = 256;
constexpr double kHandOverCycles = 256;  // From the end of one group to the start of the next.
constexpr double kLaunchNs = 1'000;

device::Extent group_for(const isa::Allocation& own, const Settings& settings) {
  if (!own.group) return settings.group.value_or(device::Extent{kUsualGroup, 1, 1});
  if (own.requires_group) return *own.group;
  const std::uint64_t most = device::volume_of(*own.group);
  if (settings.group && device::volume_of(*settings.group) > most) {
    throw base::Error(fmt::format("it was compiled for groups of at most {} lanes", most),
                      "give a smaller --group, or state the size in the source");
  }
  return settings.group.value_or(device::Extent{std::min(most, kUsualGroup), 1, 1});
}

device::Launch launch_of(const isa::Allocation& own, const Settings& settings) {
  return {.group = group_for(own, settings),
          .lanes = settings.lanes,
          .warp_size = own.warp_size,
          .registers = own.registers,
          .scalar_registers = own.scalar_registers.value_or(0),
          .shared_bytes = own.shared_bytes + settings.dynamic_shared_bytes,
          .barriers = own.barriers,
          .cu_mode = own.cu_mode};
}

void warn_of_launch(const device::Launch& launch, const Settings& settings,
                    isa::MachineKernel& kernel) {
  if (settings.group && *settings.group != launch.group)
    kernel.warnings.emplace_back("--group is passed over, since the kernel requires its own size");
  const auto uses_shared = [](const Instruction& each) {
    return !each.accesses.empty() && each.accesses[0].space == MemorySpace::shared;
  };
  if (launch.shared_bytes == 0 && std::ranges::any_of(kernel.code.instructions, uses_shared))
    kernel.warnings.emplace_back("its launch sizes its shared memory: give --dynamic-shared");
}

// A launch of unknown size is taken to be large in each dimension that its group has.
LaunchShape shape_of(const device::Launch& launch) {
  constexpr std::uint64_t kManyGroups = 1024;
  LaunchShape shape;
  for (std::size_t axis = 0; axis < shape.group.size(); ++axis) {
    const std::uint64_t size = launch.group.at(axis);
    shape.group.at(axis) = static_cast<std::uint32_t>(size);
    shape.lanes.at(axis) =
        launch.lanes ? launch.lanes->at(axis) : size * (size > 1 || axis == 0 ? kManyGroups : 1);
  }
  return shape;
}

class Estimator {
 public:
  Estimator(const Study& study, const Settings& settings)
      : study_(study),
        kernel_(study.kernel),
        code_(kernel_.code),
        flow_(code_),
        // Half a work-group processor has half of everything.
        core_share_(study.launch.cu_mode && study.device.family->has_cu_mode() ? 0.5 : 1),
        cores_(study.occupancy.cores * core_share_),
        result_{.rates = rates_of(study.device),
                .loops = find_loops(code_, flow_, kernel_.operations, settings.trips)} {
    if (!settings.runs.empty()) take_turns_from(settings.runs);
    const Paths paths(kernel_, flow_, result_.loops);
    result_.runs = settings.runs.empty() ? paths.typical() : settings.runs;
    result_.live = live_registers(kernel_, flow_);
    const std::vector<UnitCycles> cycles =
        unit_cycles(kernel_, flow_, result_.runs,
                    {result_.rates, cores_, shape_of(study.launch), settings.filter_passes,
                     settings.cache_hits});
    add_instructions(cycles);
    add_units(paths, cycles);
    add_waits(paths, cycles);
    add_time();
  }

  Estimate result() && { return std::move(result_); }

 private:
  UnitLoad& load(Unit unit) { return result_.units.at(static_cast<std::size_t>(unit)); }

  void take_turns_from(const std::vector<double>& runs) {
    for (Loop& loop : result_.loops) {
      double entries = 0;
      for (const EdgeId edge : flow_.entering[loop.head]) {
        if (!flow_.is_back_edge[edge]) entries += runs[code_.edges[edge].from];
      }
      if (loop.basis == Basis::constant) continue;
      loop.turns = entries > 0 ? runs[loop.head] / entries : 0;
      loop.basis = Basis::recorded;
    }
  }

  UnitLoad load_of(const Paths& paths, const std::vector<double>& by_block) const {
    const auto [shortest, longest] = paths.extremes(by_block);
    double typical = 0;
    for (BlockId block = 0; block < by_block.size(); ++block)
      typical += result_.runs[block] * by_block[block];
    // A warp that diverges runs both sides.
    return {std::min(shortest, typical), typical, std::max(longest, typical)};
  }

  void add_instructions(const std::vector<UnitCycles>& cycles) {
    double computing = 0;
    double fetching = 0;
    for (const Instruction& each : code_.instructions) {
      const isa::Category category = kernel_.operations[each.id].category;
      const double runs = result_.runs[each.block];
      const UnitCycles& own = cycles[each.id];
      ++result_.instructions.at(static_cast<std::size_t>(category));
      result_.executed.at(static_cast<std::size_t>(category)) += runs;
      computing +=
          runs * (own[Unit::alu] + own[Unit::f64] + own[Unit::transcendental] + own[Unit::matrix]);
      fetching += runs * (own[Unit::texture] +
                          (category == isa::Category::global_read ? own[Unit::l1] : 0));
    }
    if (fetching > 0) result_.alu_fetch_ratio = computing / fetching;
  }

  void add_units(const Paths& paths, const std::vector<UnitCycles>& cycles) {
    for (std::size_t unit = 0; unit <= static_cast<std::size_t>(Unit::atomics); ++unit) {
      std::vector<double> by_block(code_.blocks.size());
      for (const Instruction& each : code_.instructions)
        by_block[each.block] += cycles[each.id].all.at(unit);
      result_.units.at(unit) = load_of(paths, by_block);
    }
  }

  void add_waits(const Paths& paths, const std::vector<UnitCycles>& cycles) {
    Dependences found = follow_dependences(
        kernel_, result_.loops, paths, result_.runs,
        {result_.rates, static_cast<double>(study_.device.family->schedulers), cycles});
    result_.fetch_depth = found.fetch_depth;
    result_.chases_pointers = found.chases_pointers;
    const UnitLoad life = load_of(paths, found.cycles);
    result_.lifetime = life.typical;
    const auto hidden = [&](double alone) {
      return (alone + kHandOverCycles) * core_share_ / study_.warps_in_flight;
    };
    load(Unit::latency) = {hidden(life.shortest), hidden(life.typical), hidden(life.longest)};
    // A device starts about one group in a cycle. Vertices and pixels come another way.
    const double starting = cores_ / static_cast<double>(study_.occupancy.warps_per_group);
    if (code_.isa.starts_with("sm_")) load(Unit::dispatch) = {starting, starting, starting};
  }

  // How much longer a launch takes than if its groups filled every core to the end.
  double unevenness(Unit unit) const {
    const auto& waves = study_.occupancy.waves;
    if (!waves || (unit >= Unit::l2 && unit < Unit::latency)) return 1;
    const double on_a_core = static_cast<double>(waves->groups) / study_.occupancy.cores;
    const double at_once =
        study_.warps_in_flight / static_cast<double>(study_.occupancy.warps_per_group);
    const double parts = unit == Unit::latency ? on_a_core / at_once : on_a_core;
    return std::ceil(parts) / parts;
  }

  void add_time() {
    double cubes = 0;
    double most = 0;
    for (std::size_t index = 0; index < kUnits; ++index) {
      const auto unit = static_cast<Unit>(index);
      const double cycles = load(unit).typical * unevenness(unit);
      // The narrower units are parts of what is issued, and DRAM's bytes pass L2.
      const bool is_part = unit == Unit::alu && result_.rates.issued_warps > 0 &&
                           cycles <= load(Unit::issue).typical * unevenness(unit);
      if (!is_part && (unit != Unit::l2 || cycles > load(Unit::dram).typical))
        cubes += cycles * cycles * cycles;
      if (unit < Unit::atomics && load(unit).typical > load(result_.busiest).typical)
        result_.busiest = unit;
      if (unit >= Unit::atomics && cycles > most) result_.limit = unit;
      if (unit >= Unit::atomics) most = std::max(most, cycles);
    }
    result_.cycles = std::cbrt(cubes);
    const bool is_busy = load(result_.busiest).typical >= kBusyShare * result_.cycles;
    if (is_busy) result_.limit = result_.busiest;
    result_.bottleneck = !is_busy                           ? Bottleneck::latency
                         : result_.busiest >= Unit::texture ? Bottleneck::memory
                                                            : Bottleneck::compute;
    const double lanes = static_cast<double>(device::volume_of(study_.launch.group)) /
                         static_cast<double>(study_.occupancy.warps_per_group);
    result_.lanes_per_cycle = cores_ * lanes / result_.cycles;
    if (const auto& waves = study_.occupancy.waves) {
      const auto warps = static_cast<double>(waves->groups * study_.occupancy.warps_per_group);
      result_.time_ns = kLaunchNs + warps / cores_ * result_.cycles / result_.rates.gigahertz;
    }
  }

  const Study& study_;
  const isa::MachineKernel& kernel_;
  const Kernel& code_;
  engine::ControlFlow flow_;
  double core_share_;
  double cores_;
  Estimate result_;
};

}  // namespace

std::string_view name_of(Bottleneck bottleneck) {
  return bottleneck == Bottleneck::compute  ? "compute"
         : bottleneck == Bottleneck::memory ? "memory"
                                            : "latency";
}

bool Estimate::has_assumed_trips() const {
  return std::ranges::any_of(
      loops, [&](const Loop& loop) { return loop.basis == Basis::assumed && runs[loop.head] > 0; });
}

Study study(isa::MachineKernel kernel, const device::Device& device, const Settings& settings) {
  const device::Launch launch = launch_of(kernel.allocation, settings);
  if (const auto obstacle = device::obstacle_to(device, launch)) throw base::Error(*obstacle);
  warn_of_launch(launch, settings, kernel);
  Study found{std::move(kernel), device, launch, device::occupancy_of(device, launch)};
  const device::Occupancy& occupancy = found.occupancy;
  auto groups = static_cast<double>(occupancy.groups_that_fit);
  if (occupancy.waves)
    groups =
        std::min(groups, std::ceil(static_cast<double>(occupancy.waves->groups) / occupancy.cores));
  found.warps_in_flight = groups * static_cast<double>(occupancy.warps_per_group);
  if (!found.kernel.operations.empty()) found.estimate = Estimator(found, settings).result();
  return found;
}

}  // namespace warpglass::analysis::offline

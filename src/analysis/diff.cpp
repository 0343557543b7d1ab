#include "analysis/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "analysis/pairing.h"
#include "analysis/shape_counts.h"
#include "base/error.h"
#include "base/names.h"
#include "base/spelling.h"
#include "base/text.h"

namespace warpglass::analysis {
namespace {

using Kernels = std::vector<const KernelSummary*>;

constexpr double kInfinite = std::numeric_limits<double>::infinity();

std::string joined(const std::set<std::string>& words) {
  return base::list_of(std::vector(words.begin(), words.end()), "and");
}

// An edit changes a kernel's hash, and a new parameter its mangled name.
std::vector<Pairing<const KernelSummary*>::Group> pair_kernels(const Summary& before,
                                                               const Summary& after) {
  Pairing<const KernelSummary*>::Group all;
  for (const KernelSummary& kernel : before.kernels) all.before.push_back(&kernel);
  for (const KernelSummary& kernel : after.kernels) all.after.push_back(&kernel);
  Pairing<const KernelSummary*> pairing(std::move(all));
  const auto name_of = [](const KernelSummary* each) {
    return each->api + " " + each->mangled_name;
  };
  pairing.join_single([&](const KernelSummary* each) {
    return name_of(each) + fmt::format(" {}", each->code_hash);
  });
  pairing.join_all(name_of);
  pairing.join_single([](const KernelSummary* each) {
    return each->api + " " + base::short_name(each->name, std::string::npos);
  });
  return std::move(pairing).finish();
}

KernelSide side_of(const Kernels& kernels) {
  KernelSide side{kernels};
  std::set<std::string> levels;
  for (const KernelSummary* kernel : kernels) {
    side.launches += kernel->launches;
    if (kernel->time_ns) side.time_ns = side.time_ns.value_or(0) + *kernel->time_ns;
    side.time_basis = std::max(side.time_basis, kernel->time_basis);
    if (!kernel->counts) continue;
    side.counted_launches += kernel->counted_launches;
    for (const store::Twin& twin : kernel->twins) levels.insert(twin.level + " " + twin.isa);
  }
  if (!levels.empty()) side.level = joined(levels);
  return side;
}

// What is wrong with one result's counts, whatever the other holds.
std::optional<Obstacle> own_obstacle(const KernelSide& side, const CountsByShape& counts,
                                     const char* which) {
  for (const KernelSummary* kernel : side.kernels) {
    if (!kernel->counts) {
      const Remark why = kernel->skip.value_or(
          Remark{"the tool hotspots left none", "repeat that run with no -t, or add -t hotspots"});
      return Obstacle{
          "no_counts",
          {fmt::format("the {} result has no counts: {}", which, why.text), why.remedy}};
    }
    if (kernel->tool_uses.at("hotspots").is_sampled()) {
      return Obstacle{"scopes_differ",
                      {fmt::format("the {} counts cover only a sample of the groups", which),
                       "repeat that run with no -t"}};
    }
  }
  if (base::contains(side.level, " and ")) {
    return Obstacle{"levels_differ",
                    {fmt::format("the {} counts add up {} code", which, side.level),
                     "run the program on one kind of device"}};
  }
  if (counts.is_complete) return std::nullopt;
  return Obstacle{"shapes_mixed",
                  {fmt::format("the {} result does not keep counts apart by shape", which),
                   "repeat that run with this version of Warpglass"}};
}

// What keeps two sound sets of counts from being compared.
std::optional<Obstacle> shared_obstacle(const KernelDiff& kernel, const Diff& diff) {
  if (kernel.before.level != kernel.after.level) {
    return Obstacle{"levels_differ",
                    {fmt::format("the old counts are of {} code, and the new of {} code",
                                 kernel.before.level, kernel.after.level),
                     "make both runs on the same kind of device"}};
  }
  const std::string& old_scope = diff.before.details.scope;
  const std::string& new_scope = diff.after.details.scope;
  if (old_scope != new_scope) {
    const auto describe = [](const std::string& scope) {
      return scope.empty() ? "all warps" : "the scope " + scope;
    };
    return Obstacle{"scopes_differ",
                    {fmt::format("the old counts cover {}, and the new {}", describe(old_scope),
                                 describe(new_scope)),
                     "give both runs the same scope, or none"}};
  }
  if (base::contains(old_scope, "core") || base::contains(old_scope, "slot")) {
    return Obstacle{"scopes_differ",
                    {"the device decides anew in each run which warps get a core or a slot",
                     "leave out --hw-profile-scope"}};
  }
  if (kernel.before.kernels.size() == kernel.after.kernels.size()) return std::nullopt;
  return Obstacle{
      "ambiguous",
      {fmt::format("kernels of this name cannot be paired: {} old and {} new ones differ",
                   kernel.before.kernels.size(), kernel.after.kernels.size()),
       "give each its own name"}};
}

std::optional<Obstacle> obstacle_of(const KernelDiff& kernel, const CountsByShape& before,
                                    const CountsByShape& after, const Diff& diff) {
  if (kernel.before.kernels.empty()) return Obstacle{"added", {"only the new result has it"}};
  if (kernel.after.kernels.empty()) return Obstacle{"removed", {"only the old result has it"}};
  if (auto obstacle = own_obstacle(kernel.before, before, "old")) return obstacle;
  if (auto obstacle = own_obstacle(kernel.after, after, "new")) return obstacle;
  return shared_obstacle(kernel, diff);
}

ShapeDiff compare_shape(const LaunchShape& shape, const ShapeCounts& before,
                        const ShapeCounts& after, bool is_like) {
  const auto median = [](const ShapeCounts& side) {
    return side.times ? Mean{side.times->median_ns, 1} : Mean{};
  };
  const auto change = [&](Value ShapeCounts::*figure) {
    return Change{{(before.*figure).integer(), before.counted_launches},
                  {(after.*figure).integer(), after.counted_launches},
                  is_like};
  };
  return {shape,
          before.launches,
          after.launches,
          {median(before), median(after), true},
          change(&ShapeCounts::lane_instructions),
          change(&ShapeCounts::warp_instructions),
          change(&ShapeCounts::bytes)};
}

// Lines are summed over all shapes, so each shape must weigh the same in both results.
void compare_lines(KernelDiff& kernel) {
  const std::uint64_t old_launches = kernel.before.counted_launches;
  const std::uint64_t new_launches = kernel.after.counted_launches;
  if (kernel.before.kernels.size() > 1) {
    return kernel.notes.push_back(
        fmt::format("its {} variants are taken together, and their lines are not compared",
                    kernel.before.kernels.size()));
  }
  const auto weighs_the_same = [&](const ShapeDiff& shape) {
    const Change& counts = shape.lane_instructions;
    return counts.before.launches * new_launches == counts.after.launches * old_launches;
  };
  if (!std::all_of(kernel.shapes.begin(), kernel.shapes.end(), weighs_the_same)) {
    return kernel.notes.push_back("its lines are not compared, as the mix of shapes differs");
  }
  const std::vector<HotLine>& before = kernel.before.kernels[0]->lines;
  const std::vector<HotLine>& after = kernel.after.kernels[0]->lines;
  if (before.empty() != after.empty()) {
    return kernel.notes.push_back("only one of the results has its source lines");
  }
  for (LinePair& pair : match_lines(before, after)) {
    const Change change{{pair.before ? pair.before->lane_instructions : 0, old_launches},
                        {pair.after ? pair.after->lane_instructions : 0, new_launches},
                        true};
    kernel.lines.push_back({std::move(pair), change});
  }
}

void note_gaps(KernelDiff& kernel) {
  std::size_t unmatched = 0;
  bool lacks_bytes = false;
  bool launches_differ = false;
  for (const ShapeDiff& shape : kernel.shapes) {
    const Change& counts = shape.lane_instructions;
    if (counts.percent()) {
      lacks_bytes = lacks_bytes || !shape.bytes.percent();
      launches_differ = launches_differ || counts.before.launches != counts.after.launches;
    } else if (counts.before.launches + counts.after.launches > 0) {
      ++unmatched;
    }
  }
  if (unmatched > 0) {
    kernel.notes.push_back(fmt::format("{} of its shapes {} counted in just one result", unmatched,
                                       unmatched == 1 ? "was" : "were"));
  }
  if (lacks_bytes) kernel.notes.emplace_back("its bytes are not compared, as some are unknown");
  if (launches_differ) {
    kernel.notes.emplace_back("the means cover different numbers of launches");
  }
}

CountsByShape checked_counts(const Kernels& kernels, const DiffSide& side) try {
  return counts_by_shape(kernels);
} catch (const std::logic_error&) {
  throw base::Error(side.summary->runs.at(0).file + " is damaged: its counts lack a column",
                    "repeat the run");
}

KernelDiff compare_kernel(const Kernels& old_kernels, const Kernels& new_kernels,
                          const Diff& diff) {
  KernelDiff kernel{side_of(old_kernels), side_of(new_kernels)};
  CountsByShape before = checked_counts(old_kernels, diff.before);
  CountsByShape after = checked_counts(new_kernels, diff.after);
  kernel.obstacle = obstacle_of(kernel, before, after, diff);
  for (const auto& [shape, counts] : before.shapes) after.shapes.try_emplace(shape);
  for (const auto& [shape, counts] : after.shapes) {
    kernel.shapes.push_back(compare_shape(shape, before.shapes[shape], counts, !kernel.obstacle));
  }
  if (!kernel.obstacle && kernel.worst(&ShapeDiff::lane_instructions) == nullptr) {
    kernel.obstacle = {"no_like_launches",
                       {"no shape of launch was counted in both results",
                        "run both with the same sizes and the same --launches"}};
  }
  if (kernel.obstacle) return kernel;
  note_gaps(kernel);
  compare_lines(kernel);
  return kernel;
}

std::string devices_of(const Summary& summary) {
  std::set<std::string> names;
  for (const DeviceSummary& each : summary.devices) {
    if (each.commands > 0) names.insert(each.device.name + " (" + each.device.driver + ")");
  }
  return names.empty() ? "no device" : joined(names);
}

void note_trouble(const Summary& summary, const char* which, std::vector<std::string>& notes) {
  const store::Run& run = summary.runs.at(0).run;
  if (!run.wall_ns || run.exit_status.value_or(0) != 0) {
    notes.push_back(fmt::format("the {} run failed or was cut short", which));
  }
  for (const store::Notice& notice : summary.notices) {
    if (notice.code == "counter_wrap" || notice.code == "dropped_records" ||
        notice.code == "damaged_spool" || notice.code == "unreadable_spool") {
      notes.push_back(fmt::format("in the {} run, {}", which, notice.text));
    }
  }
}

std::vector<std::string> notes_on_runs(const Summary& before, const Summary& after) {
  std::vector<std::string> notes;
  note_trouble(before, "old", notes);
  note_trouble(after, "new", notes);
  if (devices_of(before) != devices_of(after)) {
    notes.push_back(
        fmt::format("the old run used {}, and the new {}", devices_of(before), devices_of(after)));
  }
  const std::string& old_version = before.runs.at(0).run.version;
  const std::string& new_version = after.runs.at(0).run.version;
  if (old_version != new_version) {
    notes.push_back(
        fmt::format("Warpglass {} made the old result, and {} the new", old_version, new_version));
  }
  return notes;
}

// Growth first, then shrinking, then no change, then what was not compared. Times play no part, so
// that the order is the same in each run.
std::tuple<int, double, std::string_view> place_of(const KernelDiff& kernel) {
  double most = 0;
  double least = 0;
  for (const ShapeDiff& shape : kernel.shapes) {
    for (const Change* change : {&shape.lane_instructions, &shape.bytes}) {
      most = std::max(most, change->percent().value_or(0));
      least = std::min(least, change->percent().value_or(0));
    }
  }
  if (most > 0) return {0, -most, kernel.kernel().name};
  return {kernel.obstacle ? 2 : 1, least, kernel.kernel().name};
}

}  // namespace

std::optional<double> Mean::value() const {
  if (!sum || launches == 0) return std::nullopt;
  return static_cast<double>(*sum) / static_cast<double>(launches);
}

std::optional<double> Change::percent() const {
  if (!is_like || !before.value() || !after.value()) return std::nullopt;
  // One division, so that growth by just the limit is not rounded over it.
  const long double from = static_cast<long double>(*before.sum) * after.launches;
  const long double to = static_cast<long double>(*after.sum) * before.launches;
  if (from == 0) return to == 0 ? 0 : kInfinite;
  return static_cast<double>((to - from) * 100 / from);
}

const KernelSummary& KernelDiff::kernel() const {
  return *(after.kernels.empty() ? before : after).kernels.front();
}

const Change* KernelDiff::worst(Change ShapeDiff::*figure) const {
  const Change* found = nullptr;
  for (const ShapeDiff& shape : shapes) {
    const std::optional<double> percent = (shape.*figure).percent();
    if (percent && (found == nullptr || percent > found->percent())) found = &(shape.*figure);
  }
  return found;
}

std::size_t Diff::compared_kernels() const {
  return std::count_if(kernels.begin(), kernels.end(),
                       [](const KernelDiff& kernel) { return !kernel.obstacle; });
}

Diff compare(const DiffSide& before, const DiffSide& after) {
  Diff diff{before, after, {}, notes_on_runs(*before.summary, *after.summary)};
  std::multimap<std::tuple<int, double, std::string_view>, KernelDiff> sorted;
  for (const auto& group : pair_kernels(*before.summary, *after.summary)) {
    KernelDiff kernel = compare_kernel(group.before, group.after, diff);
    const auto place = place_of(kernel);
    sorted.emplace(place, std::move(kernel));
  }
  for (auto& [place, kernel] : sorted) diff.kernels.push_back(std::move(kernel));
  return diff;
}

Gate judge(const Diff& diff, double limit_percent) {
  Gate gate{limit_percent};
  for (std::size_t i = 0; i < diff.kernels.size(); ++i) {
    for (const ShapeDiff& shape : diff.kernels[i].shapes) {
      const auto check = [&](std::string_view figure, const Change& change) {
        if (change.percent() > limit_percent)
          gate.excesses.push_back({i, shape.shape, figure, change});
      };
      check("lane_instructions", shape.lane_instructions);
      check("bytes", shape.bytes);
    }
  }
  if (!gate.excesses.empty()) gate.outcome = Gate::Outcome::failed;
  if (diff.compared_kernels() == 0) gate.outcome = Gate::Outcome::nothing_compared;
  return gate;
}

}  // namespace warpglass::analysis

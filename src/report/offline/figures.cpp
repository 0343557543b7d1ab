#include "report/offline/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "report/occupancy_words.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis::offline;
using Figures = std::vector<StudyFigure>;

constexpr std::array<std::pair<std::string_view, std::string_view>, isa::kCategories> kCategories{
    {{"ALU", "arithmetic, comparisons and moves"},
     {"transcendental", "roots, exponentials and the like: slow"},
     {"matrix", "for tensor or matrix units"},
     {"texture", "samples, reads and writes of images"},
     {"interpolation", "of a fragment's inputs"},
     {"global read", "loads from device memory"},
     {"global write", "stores, atomics and shader outputs"},
     {"shared", "accesses to shared memory, and shuffles"},
     {"scratch", "spills and private arrays: best at 0"},
     {"scalar", "done once for a whole warp"},
     {"control", "branches, barriers and waits"}}};

std::string if_any(std::uint64_t count) {
  return count > 0 ? format_exact(count) : "";
}

void add_resources(const Study& study, Figures& figures) {
  const isa::Allocation& own = study.kernel.allocation;
  const auto add = [&](std::string_view label, std::string_view meaning, std::string text) {
    figures.push_back({"Resources", label, meaning, std::move(text)});
  };
  add("registers", "a lane's (Intel: a warp's); fewer let more warps in",
      format_exact(own.registers));
  add("live at peak", "in use at the fullest point; --all has each line",
      study.estimate ? format_exact(std::ranges::max(study.estimate->live)) : "");
  add("scalar registers", "a warp's, for values that its lanes share",
      if_any(own.scalar_registers.value_or(0)));
  add("spills", "values that did not fit in registers: best at 0",
      own.spill_bytes ? format_shared(*own.spill_bytes) : "unknown");
  add("scratch", "slow private memory, for spills and arrays", format_shared(own.scratch_bytes));
  add("shared memory", "a group's; less lets more groups in",
      format_shared(study.launch.shared_bytes));
  add("group", "its lanes; --group sets it", format_extent(study.launch.group));
  add("warp size", "lanes that run each instruction together", format_exact(own.warp_size));
  add("warps in flight", "on a core; more hide more waiting",
      fmt::format("{} of {}", study.warps_in_flight, study.occupancy.warp_slots));
  const bool is_full = study.warps_in_flight >= static_cast<double>(study.occupancy.warp_slots);
  add("limited by", "what keeps further warps out",
      is_full ? "nothing" : describe_limiters(study.occupancy));
}

void add_instructions(const Estimate& estimate, Figures& figures) {
  figures.push_back(
      {"Instructions", "in the code", "each counted once, loops or not",
       if_any(std::reduce(estimate.instructions.begin(), estimate.instructions.end()))});
  for (std::size_t index = 0; index < kCategories.size(); ++index) {
    figures.push_back({"Instructions", kCategories.at(index).first, kCategories.at(index).second,
                       if_any(estimate.instructions.at(index))});
  }
}

std::string whole(double amount) {
  constexpr double kLargest = 1e18;
  return amount > 0
             ? format_amount(static_cast<std::uint64_t>(std::ceil(std::min(amount, kLargest))))
             : "";
}

void add_estimate(const Estimate& estimate, Figures& figures) {
  const auto add = [&](std::string_view label, std::string_view meaning, const std::string& text) {
    figures.push_back({"Estimate", label, meaning, estimate.cycles > 0 ? text : ""});
  };
  const auto marked = [&](const std::string& text) {
    return !text.empty() && estimate.has_assumed_trips() ? "~" + text : text;
  };
  add("instructions run", "by one warp on the typical path",
      marked(whole(std::reduce(estimate.executed.begin(), estimate.executed.end()))));
  add("fetch depth", "fetches that each need the last; + grows in a loop",
      format_exact(estimate.fetch_depth) + (estimate.chases_pointers ? "+" : ""));
  add("ALU:fetch", "above 1, arithmetic takes longer than fetching",
      estimate.alu_fetch_ratio ? marked(format_real(*estimate.alu_fetch_ratio)) : "");
  add("cycles a warp", "of a whole core; lower is faster", marked(format_real(estimate.cycles)));
  add("bottleneck", "what to work on; the reason is below",
      std::string(name_of(estimate.bottleneck)));
  add("lanes a clock", "that the device finishes; higher is faster",
      marked(format_real(estimate.lanes_per_cycle)));
  add("lanes a second", "the same, at its nominal clock",
      marked(whole(1e9 * estimate.lanes_per_cycle * estimate.rates.gigahertz)));
  add("time", "of a launch of the size in --global",
      estimate.time_ns ? marked(format_time(std::llround(std::min(*estimate.time_ns, 1e18)))) : "");
}

}  // namespace

Figures figures_of(const Study& study) {
  Figures figures;
  const Estimate none;
  add_resources(study, figures);
  add_instructions(study.estimate ? *study.estimate : none, figures);
  add_estimate(study.estimate ? *study.estimate : none, figures);
  return figures;
}

std::string_view describe(Unit unit) {
  constexpr std::array<std::string_view, kUnits> kWords{"issuing instructions",
                                                        "the ALU",
                                                        "the integer unit",
                                                        "the FP64 unit",
                                                        "the transcendental unit",
                                                        "the matrix unit",
                                                        "the scalar unit",
                                                        "the texture unit",
                                                        "shared memory",
                                                        "the L1 cache",
                                                        "the L2 cache",
                                                        "DRAM",
                                                        "atomics that take turns",
                                                        "starting groups",
                                                        "waits that other warps do not hide"};
  return kWords.at(static_cast<std::size_t>(unit));
}

std::string reason_for_bottleneck(const Study& study) {
  const Estimate& estimate = study.estimate.value();
  const std::string share =
      format_share(std::min(estimate[estimate.busiest].typical / estimate.cycles, 1.0));
  if (estimate.bottleneck != Bottleneck::latency) {
    return fmt::format("The busiest part is {}, at work for {} of the time.",
                       describe(estimate.busiest), share);
  }
  std::string text = fmt::format(
      "No part is at work for {} of the time: {} comes nearest, at {}. The time goes to {}",
      format_share(kBusyShare), describe(estimate.busiest), share, describe(estimate.limit));
  if (estimate.limit != Unit::latency) return text + '.';
  return fmt::format("{}: a warp alone takes {} cycles, and a core has {} in flight.", text,
                     whole(estimate.lifetime), study.warps_in_flight);
}

std::map<SourceLine, LineFigures> lines_of(const Study& study) {
  std::map<SourceLine, LineFigures> lines;
  for (const Instruction& each : study.kernel.code.instructions) {
    const auto line = study.kernel.code.source_line(each);
    if (!line || !study.estimate) continue;
    LineFigures& figures = lines[*line];
    ++figures.instructions;
    figures.executed += study.estimate->runs[each.block];
    figures.live_registers = std::max(figures.live_registers, study.estimate->live[each.id]);
  }
  return lines;
}

std::string place_of(const Kernel& code, const std::optional<SourceLine>& line) {
  return line ? fmt::format("{}:{}", file_name_of(code, *line), line->line) : "";
}

SourceTexts::SourceTexts(const Kernel& code) {
  for (const SourceFile& file : code.files)
    files_.push_back(file.text ? base::split(*file.text, '\n') : std::vector<std::string_view>());
}

std::string SourceTexts::operator[](const std::optional<SourceLine>& line) const {
  if (!line || line->line - 1 >= files_[line->file].size()) return {};
  return std::string(base::trim(files_[line->file][line->line - 1]));
}

}  // namespace warpglass::report

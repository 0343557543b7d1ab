#include "collect/launch_notes.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpglass::collect {
namespace {

constexpr std::uint64_t kKibibyte = 1 << 10;
constexpr std::uint64_t kMebibyte = 1 << 20;

// As --buffer-size takes it, rounded up.
std::string size_option(std::uint64_t bytes) {
  const std::uint64_t unit = bytes > kMebibyte ? kMebibyte : kKibibyte;
  return fmt::format("--buffer-size {}{}", (bytes + unit - 1) / unit,
                     unit == kMebibyte ? 'M' : 'K');
}

void describe_range(const char* name, const isa::Range& range, std::string& text) {
  if (range == isa::Range()) return;
  text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, range.first);
  if (range.last == range.first) return;
  text += range.last == UINT32_MAX ? " and up" : fmt::format(" to {}", range.last);
  if (range.step != 1) text += fmt::format(" in steps of {}", range.step);
}

void note_scope(const engine::TwinManifest& twin, std::vector<std::string>& notes) {
  const isa::Scope& scope = twin.recording.scope;
  std::string ranges;
  describe_range("group x", scope.groups[0], ranges);
  describe_range("group y", scope.groups[1], ranges);
  describe_range("group z", scope.groups[2], ranges);
  describe_range("core", scope.cores, ranges);
  describe_range("warp slot", scope.slots, ranges);
  if (!ranges.empty()) notes.push_back("Only this scope was measured: " + ranges + ".");
  if (scope.groups != twin.settings.scope.groups) {
    notes.emplace_back("This stage has no groups, so --thread-group-scope has no effect.");
  }
  if (scope.cores != twin.settings.scope.cores || scope.slots != twin.settings.scope.slots) {
    notes.emplace_back(
        "Probes cannot tell this device's cores apart, so --hw-profile-scope has no effect.");
  }
}

void note_clock(const Probes& probes, std::vector<std::string>& notes) {
  const std::string lack = "Probes can read no clock on this device, so ";
  if (probes.times_warps() || !probes.timed_blocks().empty() ||
      !probes.timed_instructions().empty()) {
    notes.push_back(lack + "nothing was timed.");
  } else if (std::any_of(probes.records().begin(), probes.records().end(),
                         [](const RecordRequest& each) { return each.contents.clock; })) {
    notes.push_back(lack + "the records have none.");
  }
}

bool has_other_probes(const engine::TwinReader& twin) {
  const engine::Demand& demand = twin.demand;
  const std::vector<isa::Counter>& counters = twin.manifest.counters;
  const auto spans = std::count_if(counters.begin(), counters.end(), [](const isa::Counter& each) {
    return each.unit == isa::Unit::cycles;
  });
  const std::size_t own_spans = demand.timed_blocks.size() + demand.timed_instructions.size();
  if (static_cast<std::size_t>(spans) > own_spans) return true;
  if (!twin.needs_records && !twin.manifest.recording.sites.empty()) return true;
  return !counters.empty() && !demand.has_spans() && demand.counts.empty();
}

}  // namespace

std::string launches_in_words(std::uint64_t count) {
  return fmt::format("{} launch{}", count, count == 1 ? "" : "es");
}

void LossTotals::add(const engine::Losses& launch) {
  sum_.unsaved_bytes += launch.unsaved_bytes;
  sum_.damaged_bytes += launch.damaged_bytes;
  sum_.has_gaps |= launch.has_gaps;
  if (launch.is_unreadable) ++unreadable_launches_;
  if (launch.cut_records == 0 && launch.cut_lifetimes == 0) return;
  ++cut_launches_;
  sum_.kept_records += launch.kept_records;
  sum_.cut_records += launch.cut_records;
  sum_.cut_lifetimes += launch.cut_lifetimes;
  sum_.wanted_bytes = std::max(sum_.wanted_bytes, launch.wanted_bytes);
}

std::string LossTotals::remedy(const engine::Settings& settings) const {
  const char* less = sum_.cut_records > 0 ? "record fewer groups (--sample, --thread-group-scope)"
                                          : "give the kernel a smaller launch";
  if (sum_.wanted_bytes > wire::kMostRecordingBytes) {
    return fmt::format("even the largest --buffer-size is too small, so {}", less);
  }
  if (sum_.wanted_bytes <= settings.buffer_bytes) {
    return fmt::format(
        "raise --buffer-size if the launch was in a CUDA graph, whose kernels share it; otherwise "
        "the device had no room for all of it, so {}",
        less);
  }
  return fmt::format("{} would hold all; or {}", size_option(sum_.wanted_bytes), less);
}

std::optional<store::Notice> LossTotals::cut(const engine::Settings& settings) const {
  if (cut_launches_ == 0) return std::nullopt;
  std::string what;
  if (sum_.cut_records > 0) {
    what = fmt::format("{} of {} records", sum_.cut_records, sum_.cut_records + sum_.kept_records);
  }
  if (sum_.cut_lifetimes > 0) {
    what += fmt::format("{}{} lifetimes", what.empty() ? "" : " and ", sum_.cut_lifetimes);
  }
  return store::Notice{
      "buffer_full",
      fmt::format("a full buffer cut {} in {}", what, launches_in_words(cut_launches_)),
      remedy(settings), sum_.cut_records + sum_.cut_lifetimes};
}

std::vector<std::string> LossTotals::notes() const {
  std::vector<std::string> notes;
  if (sum_.unsaved_bytes > 0) {
    notes.push_back(fmt::format(
        "{} bytes of records and lifetimes did not reach the disk: make room on the result's disk, "
        "or use another (-o).",
        sum_.unsaved_bytes));
  }
  constexpr const char* kCheck = "check whether the kernel writes out of bounds";
  if (sum_.damaged_bytes > 0) {
    notes.push_back(fmt::format("A buffer is damaged, so {} bytes of records are left out: {}.",
                                sum_.damaged_bytes, kCheck));
  }
  if (unreadable_launches_ > 0) {
    notes.push_back(fmt::format("The buffer of {} is lost or damaged, and left out: {}.",
                                launches_in_words(unreadable_launches_), kCheck));
  }
  if (sum_.has_gaps) {
    notes.push_back(fmt::format(
        "Some lanes' records do not follow the code, so their modelled warps end early: {}.",
        kCheck));
  }
  return notes;
}

std::vector<std::string> notes_on(const engine::TwinReader& twin) {
  std::vector<std::string> notes;
  const engine::TwinManifest& manifest = twin.manifest;
  note_scope(manifest, notes);
  if (!manifest.kernel.has_clock) note_clock(twin.probes, notes);
  if ((twin.demand.lifetimes || twin.demand.has_spans()) && has_other_probes(twin)) {
    notes.emplace_back(
        "Other tools' probes ran in the same launches and changed these times: run this tool "
        "alone for truer ones.");
  }
  if (manifest.settings.per_core && !manifest.kernel.warp_slots) {
    notes.emplace_back(
        "Probes cannot tell this device's cores apart, so --per core gives nothing.");
  }
  if ((manifest.settings.per_core || manifest.settings.per_warp) && twin.demand.has_spans()) {
    notes.emplace_back("Clock spans add up all warps, so single cores and warps have none.");
  }
  return notes;
}

}  // namespace warpglass::collect

#include "collect/twin_rows.h"

#include <algorithm>

#include "collect/toolset.h"

namespace warpglass::collect {
namespace {

// A native twin, or a shader's, counts in 32-bit registers, which a loop needs about this long to
// fill.
constexpr store::Nanoseconds kCounterWrapNs = 8'000'000'000;
// It adds up a lane's cycles in 31 bits.
constexpr store::Nanoseconds kSpanWrapNs = 1'000'000'000;

// Tools share the buffer, but each knows only of the part that it reads.
void join(engine::Losses& all, const engine::Losses& own) {
  all.kept_records = std::max(all.kept_records, own.kept_records);
  all.cut_records = std::max(all.cut_records, own.cut_records);
  all.cut_lifetimes = std::max(all.cut_lifetimes, own.cut_lifetimes);
  all.wanted_bytes = std::max(all.wanted_bytes, own.wanted_bytes);
}

}  // namespace

void TwinRows::add_outcome(const std::string& tool, ToolOutcome outcome,
                           std::filesystem::path slices) {
  if (!outcome.rejection.empty()) catalog_.skip(kernel_, outcome.rejection, outcome.remedy);
  finished_.push_back({tool, std::move(outcome), std::move(slices)});
}

void TwinRows::add_failure(const std::string& tool, const engine::ToolFailure& failure) {
  failures_.emplace_back(tool, failure);
}

void TwinRows::finish(LossTotals& losses) {
  std::map<store::Id, std::pair<store::TwinLaunch, engine::Losses>> seen;
  for (const Finished& finished : finished_) {
    for (const SeenLaunch& each : finished.outcome.launches) {
      seen[each.launch.id].first = each.launch;
      join(seen[each.launch.id].second, each.losses);
    }
  }
  if (seen.empty()) {
    for (const auto& [tool, failure] : failures_) {
      catalog_.skip(kernel_, describe_failure(tool, failure), failure.remedy);
    }
    return;
  }
  const store::Id twin =
      writer_.add_twin(kernel_, manifest_.kernel, manifest_.original_code, seen.size());
  LaunchIds ids;
  for (auto& [index, launch] : seen) {
    launch.first.twin = twin;
    ids[index] = writer_.add_launch(launch.first);
    losses.add(launch.second);
  }
  for (Finished& finished : finished_) store_tool(twin, finished, ids);
  for (const auto& [tool, failure] : failures_) {
    writer_.add_note(twin, tool, "Switched off, because " + failure.reason + ".");
  }
  if (manifest_.kernel.level == Level::native || wire::stage_of(manifest_.kernel.name))
    warn_of_limits();
}

void TwinRows::store_tool(store::Id twin, Finished& finished, const LaunchIds& ids) {
  const std::string& tool = finished.tool;
  ToolOutcome& outcome = finished.outcome;
  for (const PackedTable& table : outcome.tables) writer_.add_table(twin, tool, unpack(table));
  for (const View& view : outcome.views) writer_.add_view(twin, tool, view);
  for (const std::string& note : outcome.notes) writer_.add_note(twin, tool, note);
  for (SeenLaunch& each : outcome.launches) {
    each.coverage.launch = ids.at(each.launch.id);
    writer_.add(each.coverage);
    for (store::TraceFile& trace : each.traces) {
      trace.launch = each.coverage.launch;
      writer_.add_trace(trace);
    }
  }
  if (finished.slices.empty()) return;
  read_slices(finished.slices, [&](const PackedSlice& packed) {
    store::Slice slice = packed.slice;
    slice.launch = ids.at(slice.launch.value());
    for (const PackedTable& table : packed.tables) {
      writer_.add_table(twin, tool, unpack(table), slice);
    }
  });
  std::error_code ignored;
  remove(finished.slices, ignored);
}

void TwinRows::warn_of_limits() {
  const std::string& kernel = catalog_.kernel_name(kernel_);
  const bool has_spans =
      std::any_of(manifest_.counters.begin(), manifest_.counters.end(),
                  [](const isa::Counter& counter) { return counter.unit == isa::Unit::cycles; });
  const std::string remedy = "count a shorter launch (--launches), or give the kernel less work";
  for (const CountedLaunch& launch : launches_) {
    if (launch.duration_ns > kCounterWrapNs && manifest_.counts_flow) {
      catalog_.notice({"counter_wrap",
                       "a 32-bit lane counter could have wrapped in a counted launch that ran for "
                       "over 8 s, so counts may be too low for " +
                           kernel,
                       remedy});
    }
    if (launch.duration_ns > kSpanWrapNs && has_spans && manifest_.kernel.level == Level::native) {
      catalog_.notice({"span_wrap",
                       "a lane's sum of cycles could have wrapped in a timed launch that ran for "
                       "over 1 s, so cycles may be too low for " +
                           kernel,
                       remedy});
    }
  }
  if (std::any_of(finished_.begin(), finished_.end(),
                  [](const Finished& each) { return each.outcome.called_outside; })) {
    catalog_.notice({"outside_calls",
                     "the driver's own functions, such as printf, and separately compiled ones "
                     "that are called by pointer are left out of the counts of " +
                         kernel,
                     "to count calls by pointer, build without -rdc and -G"});
  }
}

}  // namespace warpglass::collect

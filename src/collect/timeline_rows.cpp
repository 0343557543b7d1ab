#include "collect/timeline_rows.h"

#include <cstring>
#include <map>
#include <unordered_map>

#include "store/call_total.h"
#include "store/integer_table.h"
#include "store/launch_resources.h"
#include "wire/copy_ends.h"
#include "wire/resources.h"

namespace warpglass::collect {
namespace {

using store::CommandState;
using store::Id;

class TimelineRows {
 public:
  TimelineRows(SpoolSurvey& survey, SpoolQueues& queues, LabelIndex& labels, SpoolIds ids,
               Catalog& catalog, CountedLaunches& counted)
      : survey_(survey),
        queues_(queues),
        labels_(labels),
        ids_(ids),
        catalog_(catalog),
        counted_(counted) {}

  TimelineTally write(store::Writer& writer) {
    store::IntegerTable& calls = writer.integer_table(store::Call::kTable);
    store::IntegerTable& commands = writer.integer_table(store::Command::kTable);
    TimelineTally tally;
    survey_.spool.for_each([&](Record record, std::size_t) {
      if (record.is<wire::CommandRecord>() && !was_refused(record.as<wire::CommandRecord>())) {
        const store::Command row = command_row(record);
        commands.add(row);
        ++tally.commands_by_state.at(static_cast<std::size_t>(row.state));
      } else if (record.is<wire::CallRecord>() &&
                 survey_.is_sound(SpoolSurvey::span_of(record.as<wire::CallRecord>()))) {
        calls.add(call_row(record));
      }
    });
    for (const auto& [name, total] : totals_) writer.add(total);
    write_resources(writer);
    tally.has_calls = !totals_.empty();
    return tally;
  }

 private:
  bool is_cuda() const { return survey_.spool.header().api == wire::Api::cuda; }

  // CUPTI makes a launch's record before the driver's last checks.
  bool was_refused(const wire::CommandRecord& command) {
    if (!is_cuda() || survey_.timings.find(command.id)) return false;
    const Record call = survey_.call_of(command);
    return call && call.as<wire::CallRecord>().status != 0;
  }

  Id call_id(Record call) const { return ids_.before_calls + survey_.spool.position(call); }

  store::CallTotal& total_of(std::uint32_t own_name) {
    store::CallTotal*& total = totals_by_own_name_[own_name];
    if (total == nullptr) {
      const Id name = catalog_.call_name(survey_.name(own_name));
      total = &totals_.try_emplace(name, store::CallTotal{ids_.process, name}).first->second;
    }
    return *total;
  }

  store::Call call_row(Record record) {
    const auto& call = record.as<wire::CallRecord>();
    const HostSpan span = SpoolSurvey::span_of(call);
    const auto waits = survey_.waits.find(call.thread);
    const std::uint64_t waited = waits == survey_.waits.end() ? 0 : waits->second.within(span);
    store::CallTotal& total = total_of(call.name);
    const store::Call row{.id = call_id(record),
                          .process = ids_.process,
                          .thread = call.thread,
                          .name = total.name,
                          .kind = call.kind,
                          .start_ns = survey_.since_start(call.start_ns),
                          .duration_ns = SpoolSurvey::length_of(span),
                          .overhead_ns = static_cast<store::Nanoseconds>(waited),
                          .status = call.status,
                          .bytes = call.bytes};
    total.add(row);
    return row;
  }

  store::Command command_row(Record record) {
    const auto& command = record.as<wire::CommandRecord>();
    store::Command row{.process = ids_.process,
                       .queue = queues_.of(command).id,
                       .kind = command.kind,
                       .bytes = command.bytes};
    const OriginIndex::Found origin = survey_.origins.find(command.call);
    row.origin = origin.id;
    if (const Record call = survey_.call_of(command)) {
      const auto& made = call.as<wire::CallRecord>();
      row.call = call_id(call);
      row.scope = survey_.ranges.scope_at(made.start_ns, made.thread,
                                          survey_.origins.forward_thread(origin, made.thread));
    }
    if (const Record timing = survey_.timings.find(command.id)) {
      set_times(row, record, timing.as<wire::TimingRecord>());
    }
    if ((command.traits & wire::kAccompanies) != 0) row.state = CommandState::accompanying;
    if (const auto scope = labels_.add_command(command.id, row)) row.scope = scope;
    command.kind == wire::CommandKind::launch ? set_launch(row, record) : set_ends(row, record);
    return row;
  }

  static void set_ends(store::Command& row, Record record) {
    const std::string_view bytes = record.trailing<wire::CommandRecord>();
    wire::CopyEnds ends;
    if (bytes.size() < sizeof ends) return;
    std::memcpy(&ends, bytes.data(), sizeof ends);
    row.source = ends.source;
    row.destination = ends.destination;
  }

  void set_times(store::Command& row, Record command, const wire::TimingRecord& timing) {
    row.state = CommandState::untimed;
    if (timing.status == wire::TimingRecord::kUntimed) return;
    row.status = timing.status;
    row.state = timing.status != 0 ? CommandState::failed : CommandState::absurd;
    const std::optional<HostSpan> span = queues_.place(command);
    if (!span) return;
    row.state = CommandState::completed;
    row.start_ns = survey_.since_start(span->start);
    row.duration_ns = SpoolSurvey::length_of(*span);
  }

  void set_launch(store::Command& row, Record record) {
    const auto& command = record.as<wire::CommandRecord>();
    const Record launched = survey_.launched.find(command.call);
    const Id kernel = survey_.kernel_id(
        launched ? launched.as<wire::LaunchedKernelRecord>().kernel : command.kernel, catalog_);
    row.kernel = kernel;
    row.shape = catalog_.shape({command.lanes, command.group});
    tally_resources(row, record.trailing<wire::CommandRecord>());
    row.instrumented = SpoolSurvey::is_instrumented(command);
    const std::uint64_t number = ++launches_[kernel];
    if (!row.instrumented || (command.traits & wire::kWentUnread) != 0) return;
    Record counts = survey_.counts.find(command.call);
    if (!counts && survey_.spool.header().api != wire::Api::opencl)
      counts = survey_.counts.find(command.id);
    if (counts && row.state != CommandState::failed) {
      const auto& [call, twin] = counts.as<wire::CountsRecord>();
      counted_[{kernel, twin}].push_back({&survey_.spool, record, counts,
                                          row.duration_ns.value_or(0), survey_.recorded.find(call),
                                          number, queues_.of(command).device});
      if (const auto device = queues_.of(command).device_id) catalog_.note_counted_launch(*device);
    } else {
      catalog_.skip(kernel, "an instrumented launch failed, or its process ended before it did",
                    "let the program wait for its launches before it ends");
    }
  }

  void tally_resources(const store::Command& row, std::string_view bytes) {
    wire::LaunchResources resources{};
    if (bytes.size() < sizeof resources || !row.queue || !row.kernel || !row.shape) return;
    std::memcpy(&resources, bytes.data(), sizeof resources);
    ++launches_by_resources_[{*row.queue, *row.kernel, *row.shape, resources}];
  }

  void write_resources(store::Writer& writer) const {
    for (const auto& [key, launches] : launches_by_resources_) {
      const auto& [queue, kernel, shape, used] = key;
      const bool has_carveout = used.carveout != wire::LaunchResources::kNoCarveout;
      writer.add(
          store::LaunchResources{ids_.process, queue, kernel, shape, launches,
                                 "sm_" + std::to_string(used.sm), used.registers, used.shared_bytes,
                                 has_carveout ? std::optional(used.carveout) : std::nullopt});
    }
  }

  SpoolSurvey& survey_;
  SpoolQueues& queues_;
  LabelIndex& labels_;
  const SpoolIds ids_;
  Catalog& catalog_;
  CountedLaunches& counted_;
  std::map<Id, store::CallTotal> totals_;  // By name.
  std::unordered_map<std::uint32_t, store::CallTotal*> totals_by_own_name_;
  std::unordered_map<Id, std::uint64_t> launches_;  // By kernel.
  // With the queue, kernel and shape.
  std::map<std::tuple<Id, Id, Id, wire::LaunchResources>, std::uint64_t> launches_by_resources_;
};

}  // namespace

TimelineTally write_timeline(SpoolSurvey& survey, SpoolQueues& queues, LabelIndex& labels,
                             SpoolIds ids, store::Writer& writer, Catalog& catalog,
                             CountedLaunches& counted) {
  return TimelineRows(survey, queues, labels, ids, catalog, counted).write(writer);
}

}  // namespace warpglass::collect

#include "collect/spool_queues.h"

#include <unordered_set>

#include "collect/late_starts.h"

namespace warpglass::collect {
namespace {

HostSpan span_of(Record call) {
  return SpoolSurvey::span_of(call.as<wire::CallRecord>());
}

}  // namespace

SpoolQueues::SpoolQueues(SpoolSurvey& survey, store::Id process, store::Id& last_queue,
                         store::Writer& writer, Catalog& catalog)
    : survey_(survey) {
  std::unordered_map<std::uint64_t, store::Id> devices;
  std::unordered_map<std::uint64_t, Device> for_tools;
  std::map<std::string, int> alike;
  bool has_device_clock = false;
  for (const Record record : survey.rare[wire::RecordType::device]) {
    const auto& device = record.as<wire::DeviceRecord>();
    const bool is_host_clock = device.has_host_clock != 0;
    if (!clocks_.try_emplace(device.id, is_host_clock, survey.lifetime()).second) continue;
    has_device_clock = has_device_clock || !is_host_clock;
    store::Device row{0, survey.api, survey.name(device.name), survey.name(device.driver, "")};
    if (device.cores != 0) row.cores = device.cores;
    for_tools[device.id] = {row.name, device.cores};
    const std::string key(record.trailing<wire::DeviceRecord>());
    devices[device.id] = catalog.device(row, key, alike[row.name + row.driver + key]++);
  }
  for (const Record record : survey.rare[wire::RecordType::queue]) {
    const auto& queue = record.as<wire::QueueRecord>();
    store::Queue row{++last_queue, process, std::nullopt, queue.out_of_order != 0};
    if (devices.contains(queue.device)) row.device = devices[queue.device];
    writer.add(row);
    queues_[queue.id] = {row.id, row.device ? &clocks_.at(queue.device) : nullptr,
                         for_tools[queue.device], row.device};
  }
  if (!has_device_clock) return;
  survey.spool.for_each([this](Record record, std::size_t) { observe(record); });
}

void SpoolQueues::observe(Record record) {
  if (!record.is<wire::CommandRecord>()) return;
  const auto& command = record.as<wire::CommandRecord>();
  const Record call = survey_.call_of(command);
  const Record timing = survey_.timings.find(command.id);
  DeviceClock* clock = of(command).clock;
  if (!call || !timing || clock == nullptr || timing.as<wire::TimingRecord>().status != 0) return;
  clock->observe(survey_.spool.position(record), span_of(call), timing.as<wire::TimingRecord>());
}

std::optional<HostSpan> SpoolQueues::place(Record record) {
  const auto& command = record.as<wire::CommandRecord>();
  const Record found = survey_.timings.find(command.id);
  if (!found || found.as<wire::TimingRecord>().status != 0) return std::nullopt;
  const auto& timing = found.as<wire::TimingRecord>();
  std::optional<HostSpan> enqueue;
  if (const Record call = survey_.call_of(command)) enqueue = span_of(call);
  const std::int64_t order = survey_.spool.position(record);
  const DeviceClock* clock = of(command).clock;
  // Where the device's record is lost, the command's length still holds.
  return clock != nullptr ? clock->place(order, enqueue, timing)
                          : DeviceClock(false, survey_.lifetime()).place(order, enqueue, timing);
}

// The time in which the record may have held up a launch.
std::optional<HostSpan> SpoolQueues::as_cause(Record record) {
  if (record.is<wire::CallRecord>()) {
    const auto& call = record.as<wire::CallRecord>();
    if (text_of(survey_.names, call.name) != "clSetUserEventStatus") return std::nullopt;
    return HostSpan{call.start_ns, call.start_ns};
  }
  if (!record.is<wire::CommandRecord>()) return std::nullopt;
  std::optional<HostSpan> span = place(record);
  // A marker or a barrier spans the wait for other work, which may be the launch itself.
  if (span && record.as<wire::CommandRecord>().kind == wire::CommandKind::other) {
    span->start = span->end;
  }
  return span;
}

void SpoolQueues::charge_late_starts() {
  LateStarts starts;
  std::unordered_set<std::uint64_t> enqueues;
  for (const auto& [key, launch] : survey_.first_twin_launches) {
    const Record call = survey_.call_of(launch.as<wire::CommandRecord>());
    const std::optional<HostSpan> span = place(launch);
    if (!call || !span) continue;
    starts.add_launch({call.as<wire::CallRecord>().start_ns, span->start});
    enqueues.insert(call.as<wire::CallRecord>().id);
  }
  if (!starts.sort()) return;
  survey_.spool.for_each([&](Record record, std::size_t) {
    if (const std::optional<HostSpan> cause = as_cause(record)) starts.add_cause(*cause);
  });
  const std::vector<HostSpan> delays = starts.unexplained();
  survey_.spool.for_each([&](Record record, std::size_t) {
    if (!record.is<wire::CallRecord>()) return;
    const auto& call = record.as<wire::CallRecord>();
    const bool blocks = call.kind == wire::CallKind::wait || enqueues.contains(call.id);
    if (!blocks || !survey_.is_sound(span_of(record))) return;
    for_each_overlap(delays, span_of(record),
                     [&](HostSpan part) { survey_.waits[call.thread].add(part); });
  });
}

}  // namespace warpglass::collect

#include "collect/spool_survey.h"

#include <algorithm>

namespace warpglass::collect {
namespace {

// A process can record a command's end somewhat after the last time that it noted.
constexpr std::uint64_t kLateRecordNs = 1'000'000'000;

}  // namespace

SpoolSurvey::SpoolSurvey(const SpoolReader& reader, const RunDescription& description,
                         NameCatalog& catalog)
    : spool(reader),
      api(store::name_of(reader.header().api)),
      origins(names, catalog),
      ranges(names, catalog),
      damaged_places(reader.damaged_places()),
      zero_(description.start_ns),
      run_end_ns_(description.end_ns.value_or(zero_)) {
  spool.for_each([this](Record record, std::size_t chunk) { add(record, chunk); });
}

void SpoolSurvey::add(Record record, std::size_t chunk) {
  using Type = wire::RecordType;
  switch (record.type()) {
    case Type::call:
      return add_call(record, chunk);
    case Type::command:
      return add_command(record);
    case Type::timing:
      return timings.add(record, chunk);
    case Type::launched_kernel:
      return launched.add(record, chunk);
    case Type::counts:
      return counts.add(record, chunk);
    case Type::recorded:
      return recorded.add(record, chunk);
    case Type::labelled:
      return labelled.add(record, chunk);
    case Type::origin:
    case Type::python_site:
      return origins.add(record, chunk);
    case Type::range:
    case Type::range_end:
      return add_range(record, chunk);
    case Type::name:
      names.emplace(record.as<wire::NameRecord>().id, record.trailing<wire::NameRecord>());
      return;
    case Type::kernel:
      kernel_records_.emplace(record.as<wire::KernelRecord>().id, record.as<wire::KernelRecord>());
      return;
    case Type::overhead:
      if (const auto& wait = record.as<wire::OverheadRecord>(); is_sound(span_of(wait))) {
        waits[wait.thread].add(span_of(wait));
      }
      return;
    default:
      rare[record.type()].push_back(record);
  }
}

void SpoolSurvey::add_call(Record record, std::size_t chunk) {
  const HostSpan span = span_of(record.as<wire::CallRecord>());
  if (is_sound(span)) {
    last_ns_ = std::max(last_ns_, span.end);
  } else {
    ++damaged_places;
  }
  calls_.add(record, chunk);
}

void SpoolSurvey::add_command(Record record) {
  const auto& command = record.as<wire::CommandRecord>();
  if (spool.header().api != wire::Api::opencl || !is_instrumented(command)) return;
  first_twin_launches.try_emplace({command.kernel, command.queue, command.lanes, command.group},
                                  record);
}

void SpoolSurvey::add_range(Record record, std::size_t chunk) {
  const std::uint64_t time = RangeIndex::time_of(record);
  if (!is_sound({time, time})) {
    ++damaged_places;
    return;
  }
  last_ns_ = std::max(last_ns_, time);
  ranges.add(record, chunk);
}

HostSpan SpoolSurvey::known() const {
  const std::uint64_t noted = std::max(spool.header().flushed_ns, spool.header().closed_ns);
  return {zero_, is_sound({noted, noted}) ? std::max(last_ns_, noted) : last_ns_};
}

HostSpan SpoolSurvey::lifetime() const {
  const wire::SpoolHeader& header = spool.header();
  const std::uint64_t last = std::max({last_ns_, header.flushed_ns, header.closed_ns, run_end_ns_});
  return {zero_, std::min(last, zero_ + kLongestRunNs) + kLateRecordNs};
}

std::string SpoolSurvey::name(std::uint64_t id, const char* otherwise) const {
  const auto found = names.find(id);
  return found == names.end() ? otherwise : std::string(found->second);
}

Record SpoolSurvey::call_of(const wire::CommandRecord& command) {
  const Record call = calls_.find(command.call);
  return call && is_sound(span_of(call.as<wire::CallRecord>())) ? call : Record();
}

store::Id SpoolSurvey::kernel_id(std::uint64_t own_id, Catalog& catalog) {
  store::Id& id = kernel_ids_[own_id];
  if (id != 0) return id;
  const wire::KernelRecord& kernel = kernel_records_[own_id];
  return id = catalog.kernel(api, name(kernel.name), kernel.code_hash);
}

}  // namespace warpglass::collect

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "collect/catalog.h"
#include "collect/origin_index.h"
#include "collect/range_index.h"
#include "collect/record_index.h"
#include "collect/spool_folder.h"
#include "collect/waits.h"

namespace warpglass::collect {

// No run lasts a year, so a later time is damage.
inline constexpr std::uint64_t kLongestRunNs = 365ULL * 24 * 3600 * 1'000'000'000;

// What a first pass over a spool finds: where the records are that others refer to.
class SpoolSurvey {
 public:
  SpoolSurvey(const SpoolReader& reader, const RunDescription& description, NameCatalog& catalog);

  static HostSpan span_of(const auto& record) { return {record.start_ns, record.end_ns}; }
  static store::Nanoseconds length_of(HostSpan span) {
    return static_cast<store::Nanoseconds>(span.end - span.start);
  }
  // A damaged byte is no valid bool.
  static bool is_instrumented(const wire::CommandRecord& command) {
    return *reinterpret_cast<const unsigned char*>(&command.instrumented) != 0;
  }

  bool is_sound(HostSpan span) const {
    return zero_ <= span.start && span.start <= span.end && span.end - zero_ < kLongestRunNs;
  }
  store::Nanoseconds since_start(std::uint64_t time) const { return length_of({zero_, time}); }
  // From the run's start to the last that is known of the process.
  HostSpan known() const;
  // The span in which the process can have run commands.
  HostSpan lifetime() const;

  std::string name(std::uint64_t id, const char* otherwise = "(unknown)") const;
  // A false one unless it has sound times.
  Record call_of(const wire::CommandRecord& command);
  // The result's id for one of the spool's kernels.
  store::Id kernel_id(std::uint64_t own_id, Catalog& catalog);

  const SpoolReader& spool;
  const std::string api;
  RecordIndex timings;
  RecordIndex launched;
  RecordIndex counts;
  RecordIndex recorded;
  RecordIndex labelled;
  SpoolNames names;
  OriginIndex origins;
  RangeIndex ranges;
  std::map<wire::RecordType, std::vector<Record>> rare;
  std::map<std::uint64_t, Waits> waits;  // By thread.
  // In OpenCL, by kernel, queue and shape, since a driver may compile a twin again for each.
  std::map<std::tuple<std::uint32_t, std::uint32_t, decltype(wire::CommandRecord::lanes),
                      decltype(wire::CommandRecord::group)>,
           Record>
      first_twin_launches;
  std::uint64_t damaged_places;

 private:
  void add(Record record, std::size_t chunk);
  void add_call(Record record, std::size_t chunk);
  void add_command(Record record);
  void add_range(Record record, std::size_t chunk);

  const std::uint64_t zero_;
  const std::uint64_t run_end_ns_;
  std::uint64_t last_ns_ = 0;
  RecordIndex calls_;
  std::unordered_map<std::uint64_t, wire::KernelRecord> kernel_records_;
  std::unordered_map<std::uint64_t, store::Id> kernel_ids_;
};

}  // namespace warpglass::collect

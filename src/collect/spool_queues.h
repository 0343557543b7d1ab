#pragma once

#include <optional>
#include <unordered_map>

#include "collect/spool_survey.h"
#include "warpglass/launch.h"

namespace warpglass::collect {

// One spool's devices and queues, and when their commands ran on the host's clock.
class SpoolQueues {
 public:
  struct Queue {
    std::optional<store::Id> id;
    DeviceClock* clock = nullptr;
    Device device;
    std::optional<store::Id> device_id;
  };

  // Writes their rows. `last_queue` is the highest id of the run so far.
  SpoolQueues(SpoolSurvey& survey, store::Id process, store::Id& last_queue, store::Writer& writer,
              Catalog& catalog);

  const Queue& of(const wire::CommandRecord& command) { return queues_[command.queue]; }
  // Empty unless the command completed with sound times.
  std::optional<HostSpan> place(Record command);
  // Adds to the survey's waits the calls that blocked while the driver finished compiling a twin.
  void charge_late_starts();

 private:
  void observe(Record record);
  std::optional<HostSpan> as_cause(Record record);

  SpoolSurvey& survey_;
  // By the spool's own ids.
  std::unordered_map<std::uint64_t, DeviceClock> clocks_;
  std::unordered_map<std::uint64_t, Queue> queues_;
};

}  // namespace warpglass::collect

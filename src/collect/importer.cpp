#include "collect/importer.h"

#include "collect/timeline_rows.h"
#include "wire/device_key.h"

namespace warpglass::collect {
namespace {

using store::CommandState;
using store::Id;

// A driver that is merely busy gives up each buffer by the second flush.
constexpr std::uint64_t kLongWithholdingNs = 200'000'000;

store::Process process_row(const SpoolSurvey& survey, Id process, int pass) {
  const wire::SpoolHeader& header = survey.spool.header();
  const auto time_of = [&](std::uint64_t time) {
    return time != 0 && survey.is_sound({time, time}) ? std::optional(survey.since_start(time))
                                                      : std::nullopt;
  };
  return {process,
          header.pid,
          header.parent_pid,
          survey.api,
          header.command.data(),
          pass,
          time_of(header.start_ns).value_or(0),
          time_of(header.closed_ns),
          header.dropped_records};
}

void add_overheads(SpoolSurvey& survey, Id process, store::Writer& writer) {
  for (auto& [thread, waits] : survey.waits) {
    waits.settle();
    for (const HostSpan& span : waits.spans()) {
      writer.add(store::Overhead{process, thread, survey.since_start(span.start),
                                 SpoolSurvey::length_of(span)});
    }
  }
}

void add_spans(SpoolSurvey& survey, Id process, store::Writer& writer) {
  for (const Record record : survey.rare[wire::RecordType::span]) {
    const auto& span = record.as<wire::SpanRecord>();
    if (!survey.is_sound({span.start_ns, span.end_ns != 0 ? span.end_ns : span.start_ns})) continue;
    // No agent writes a window, and a false one would hide the rest of the run.
    if (span.kind == wire::SpanKind::window) {
      ++survey.damaged_places;
      continue;
    }
    writer.add(store::Span{
        span.kind, process, span.thread, survey.since_start(span.start_ns),
        span.end_ns != 0 ? std::optional(survey.since_start(span.end_ns)) : std::nullopt});
  }
}

void add_agent_reports(SpoolSurvey& survey, Catalog& catalog) {
  for (const Record record : survey.rare[wire::RecordType::skip]) {
    const auto& skip = record.as<wire::SkipRecord>();
    catalog.skip(survey.kernel_id(skip.kernel, catalog), survey.name(skip.reason),
                 survey.name(skip.remedy, ""));
  }
  for (const Record record : survey.rare[wire::RecordType::notice]) {
    const auto& notice = record.as<wire::NoticeRecord>();
    const std::string text = survey.name(notice.text);
    const char* code = text == wire::kUnchosenWork ? "other_devices" : "agent";
    catalog.notice({code, text, survey.name(notice.remedy, "")});
  }
}

void add_statistics(SpoolSurvey& survey, Catalog& catalog, store::Writer& writer) {
  for (const Record record : survey.rare[wire::RecordType::statistic]) {
    const auto& each = record.as<wire::StatisticRecord>();
    writer.add(store::DriverStatistic{survey.kernel_id(each.kernel, catalog),
                                      survey.name(each.executable, ""), survey.name(each.name),
                                      survey.name(each.description, ""), survey.name(each.value)});
  }
}

void add_spool_faults(const SpoolSurvey& survey, bool cut_short, Catalog& catalog) {
  const wire::SpoolHeader& header = survey.spool.header();
  catalog.tally({"dropped_records", "records dropped for want of disk space: {}",
                 "make room on the result's disk, or use another (-o)", header.dropped_records});
  catalog.tally({"damaged_spool", "damaged places in the spools, whose records are left out: {}",
                 "check the result's disk, and whether the program writes out of bounds",
                 survey.damaged_places});
  const bool stuck = cut_short && header.withheld_ns != 0 &&
                     header.withheld_ns + kLongWithholdingNs < header.flushed_ns;
  catalog.tally({"withheld_records",
                 "processes that ended during a long command, with which the driver held back "
                 "all their records from up to 100 ms before it on: {}",
                 "end the program by exit(), or find the kernel that does not finish",
                 stuck ? 1U : 0U});
  const bool lacks_tail = cut_short && !stuck;
  catalog.tally({"missing_tail",
                 "processes that ended abruptly, so their last 100 ms may be missing: {}", "",
                 lacks_tail ? 1U : 0U});
}

void add_command_faults(const TimelineTally& tally, Catalog& catalog) {
  const auto commands_in = [&](CommandState state) {
    return tally.commands_by_state.at(static_cast<std::size_t>(state));
  };
  catalog.tally({"incomplete_commands", "commands that were never seen to complete: {}",
                 "let the program wait for its queues before it ends",
                 commands_in(CommandState::incomplete)});
  catalog.tally({"failed_commands", "commands that failed, or that the driver did not time: {}",
                 "`warpglass report --timeline` gives the driver's codes",
                 commands_in(CommandState::failed)});
  catalog.tally({"absurd_times", "commands with impossible device times, left out of totals: {}",
                 "the device's clock is at fault; a newer driver may help",
                 commands_in(CommandState::absurd)});
}

}  // namespace

void Importer::import(const SpoolReader& spool, int pass) {
  const Id process = ++processes_;
  SpoolSurvey survey(spool, description_, names_);
  writer_.add(process_row(survey, process, pass));
  SpoolQueues queues(survey, process, queues_, writer_, catalog_);
  queues.charge_late_starts();
  add_overheads(survey, process, writer_);
  survey.ranges.add_waits(survey.waits, survey.origins.backward_threads());
  survey.ranges.write(writer_, process, survey.known());

  LabelIndex labels(survey, names_);
  const TimelineTally tally =
      write_timeline(survey, queues, labels, {process, call_ids_}, writer_, catalog_, counted_);
  labels.write(writer_, process);
  call_ids_ += spool.positions();
  saw_calls_ = saw_calls_ || tally.has_calls;
  saw_commands_ = saw_commands_ || tally.commands_by_state != TimelineTally().commands_by_state;

  add_agent_reports(survey, catalog_);
  add_statistics(survey, catalog_, writer_);
  add_spans(survey, process, writer_);
  add_spool_faults(survey, description_.cut_short(spool.header()), catalog_);
  if (pass == 1) add_command_faults(tally, catalog_);  // Only the first pass gives times.
}

}  // namespace warpglass::collect

#include "report/json.h"

#include "analysis/time_basis.h"
#include "report/diagnosis_json.h"
#include "report/json_parts.h"
#include "report/listed_name.h"
#include "report/occupancy_json.h"
#include "report/ranks_json.h"
#include "report/roofline_json.h"
#include "report/timeline_json.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;

Json counts_json(const KernelSummary& kernel) {
  if (!kernel.counts) return {};
  const Counts& counts = *kernel.counts;
  return {{"level", kernel.twins.front().level},
          {"lane_instructions", or_null(counts.lane_instructions)},
          {"enabled_lane_instructions", or_null(counts.enabled_lane_instructions)},
          {"warp_instructions", or_null(counts.warp_instructions)},
          {"lane_efficiency", or_null(counts.lane_efficiency)},
          {"global_load_bytes", or_null(counts.global_load_bytes)},
          {"global_store_bytes", or_null(counts.global_store_bytes)},
          {"global_atomic_bytes", or_null(counts.global_atomic_bytes)},
          {"generic_load_bytes", or_null(counts.generic_load_bytes)},
          {"generic_store_bytes", or_null(counts.generic_store_bytes)},
          {"generic_atomic_bytes", or_null(counts.generic_atomic_bytes)},
          {"flops", or_null(counts.flops)}};
}

Json line_json(const HotLine& line) {
  return {{"file", line.file},
          {"line", line.line},
          {"text", or_null(line.text)},
          {"executions", or_null(line.executions)},
          {"lane_instructions", or_null(line.lane_instructions)},
          {"enabled_lane_instructions", or_null(line.enabled_lane_instructions)},
          {"warp_instructions", or_null(line.warp_instructions)}};
}

Json shape_json(const ShapeSummary& shape) {
  return {{"device", or_null(shape.device)},
          {"lanes", shape.shape.lanes},
          {"group", group_json(shape.shape)},
          {"launches", shape.launches},
          {"timing", statistics_json(shape.unmodified)},
          {"instrumented_timing", statistics_json(shape.instrumented)},
          {"occupancy", occupancy_json(shape.occupancy)}};
}

Json twin_json(const store::Twin& twin) {
  return {{"isa", twin.isa},
          {"level", twin.level},
          {"warp_size", or_null(twin.warp_size)},
          {"launches", twin.launches}};
}

Json statistic_json(const store::DriverStatistic& each) {
  const Json number = Json::parse(each.value, nullptr, false);
  return {{"executable", each.executable},
          {"name", each.name},
          {"description", each.description},
          {"value", number.is_number() || number.is_boolean() ? number : Json(each.value)}};
}

Json frames_json(const FrameSummary& frames) {
  Json timing = statistics_json(frames.unmodified);
  if (frames.unmodified) timing["p99_ns"] = frames.p99_ns;
  return {{"run", frames.run},
          {"pid", frames.pid},
          {"swapchain", frames.swapchain},
          {"count", frames.frames()},
          {"per_second", or_null(frames.per_second())},
          {"timing", timing},
          {"instrumented_timing", statistics_json(frames.counted)}};
}

Json basis_json(const std::optional<Nanoseconds>& time, TimeBasis basis) {
  return time ? Json(name_of(basis)) : Json();
}

// No launches take no time, but launches that were never timed take an unknown one.
Json with_share(Json json, const Share& share) {
  const auto time = share.launches == 0 ? 0 : share.time_ns;
  json["launches"] = share.launches;
  json["time_ns"] = or_null(time);
  json["time_basis"] = basis_json(time, share.time_basis);
  return json;
}

Json python_line_json(const std::optional<store::PythonLine>& line) {
  return {{"file", line ? Json(line->file) : Json()},
          {"line", line ? Json(line->line) : Json()},
          {"function", line ? Json(line->function) : Json()},
          {"text", line ? or_null(line->text) : Json()}};
}

Json origin_json(const Origin& origin) {
  Json json = {{"operator", origin.operators.empty() ? Json() : Json(origin.operators.back())},
               {"operators", origin.operators},
               {"backward", origin.backward}};
  json.update(python_line_json(origin.line));
  json["via"] = origin.via ? python_line_json(origin.via) : Json();
  return json;
}

Json line_summary_json(const LineSummary& summary) {
  Json json = with_share(python_line_json(summary.line), summary.share);
  json["backward"] = with_share(Json::object(), summary.backward);
  return json;
}

Json range_json(const RangeSummary& range, const std::vector<std::string>& short_names) {
  Json json = with_share({{"name", range.name},
                          {"domain", or_null(range.domain)},
                          {"parent", or_null(range.parent)},
                          {"depth", range.depth},
                          {"count", range.count},
                          {"unclosed", range.unclosed},
                          {"host_ns", range.host_ns}},
                         range.share);
  json["kernels"] = list_of(range.kernels, [&](const Portion& each) {
    return with_share({{"kernel", each.index}, {"short_name", short_names[each.index]}},
                      each.share);
  });
  return json;
}

Json loops_json(const KernelSummary& kernel) {
  if (!kernel.counts) return Json::array();
  return list_of(listing_of(*kernel.hotspots(), kernel.loops).loops, [](const auto& entry) {
    const Loop& loop = entry.second;
    return Json{{"address", loop.address}, {"depth", loop.depth},
                {"blocks", loop.blocks},   {"instructions", loop.instructions},
                {"turns", loop.turns},     {"lane_instructions", loop.lane_instructions}};
  });
}

Json coverage_json(const std::optional<CountedShare>& coverage) {
  if (!coverage) return {};
  const auto share = [](auto part, auto whole) {
    return whole == 0 ? Json() : Json(static_cast<double>(part) / static_cast<double>(whole));
  };
  return {{"kernels", coverage->kernels},
          {"counted_kernels", coverage->counted_kernels},
          {"kernel_share", share(coverage->counted_kernels, coverage->kernels)},
          {"time_ns", coverage->time_ns},
          {"counted_time_ns", coverage->counted_time_ns},
          {"time_share", share(coverage->counted_time_ns, coverage->time_ns)}};
}

Json hash_json(std::uint64_t hash) {
  return hash != 0 ? Json(format_hash(hash)) : Json();
}

Json activity_json(const SampledActivity& activity) {
  return {{"sampled_ns", activity.sampled_ns},
          {"power_w", or_null(activity.power_w.value())},
          {"clock_mhz", or_null(activity.clock_mhz.value())},
          {"cores_active", or_null(activity.cores_active.value())},
          {"cores_stalled", or_null(activity.cores_stalled.value())},
          {"occupancy", or_null(activity.occupancy.value())},
          {"tensor", or_null(activity.tensor.value())},
          {"dram_bytes_per_s", or_null(activity.dram_bytes_per_s.value())}};
}

Json energy_json(const EnergySummary& energy) {
  return {{"run", energy.run},
          {"id", energy.device.address},
          {"name", energy.device.name},
          {"used", energy.is_used},
          {"energy_j", or_null(energy.joules)},
          {"reason", energy.joules ? Json() : or_null(energy.device.why_no_energy)},
          {"sampled_ns", energy.joules ? Json(energy.energy_ns) : Json()},
          {"mean_power_w", or_null(energy.mean_w())},
          {"peak_power_w", or_null(energy.peak_w)},
          {"throttled_ns", or_null(energy.throttled_ns)},
          {"throttled_by", energy.throttled_ns ? Json(energy.throttled_by) : Json()},
          {"activity", activity_json(energy.activity)}};
}

Json kernel_outline(const KernelSummary& kernel, const std::vector<Origin>& origins) {
  const auto portion_json = [&](const Portion& each) {
    return with_share(origin_json(origins[each.index]), each.share);
  };
  return {{"name", kernel.name},
          {"short_name", listed_name(kernel.name)},
          {"mangled_name", kernel.mangled_name},
          {"api", kernel.api},
          {"stage", kernel.stage() ? Json(wire::facts_of(*kernel.stage()).name) : Json()},
          {"code_hash", hash_json(kernel.code_hash)},
          {"hash", hash_json(kernel.hash)},
          {"launches", kernel.launches},
          {"untimed_launches", kernel.untimed_launches},
          {"time_ns", or_null(kernel.time_ns)},
          {"time_basis", basis_json(kernel.time_ns, kernel.time_basis)},
          {"timing", statistics_json(kernel.unmodified)},
          {"instrumented_timing", statistics_json(kernel.instrumented)},
          {"instrumented_launches", kernel.counted_launches},
          {"skip_reason", kernel.skip ? Json(kernel.skip->text) : Json()},
          {"skip_remedy", kernel.skip ? Json(kernel.skip->remedy) : Json()},
          {"notes", list_of(kernel.notes, remark_json)},
          {"origins", list_of(kernel.origins, portion_json)},
          {"twins", list_of(kernel.twins, twin_json)},
          {"driver_statistics", list_of(kernel.statistics, statistic_json)},
          {"activity", kernel.activity ? activity_json(*kernel.activity) : Json()},
          {"counts", counts_json(kernel)},
          {"lines", list_of(kernel.lines, line_json)}};
}

Json kernel_json(const KernelSummary& kernel, const std::vector<Origin>& origins) {
  Json json = kernel_outline(kernel, origins);
  json["shapes"] = list_of(kernel.shapes, shape_json);
  json["loops"] = loops_json(kernel);
  json["tools"] = tools_json(kernel);
  return json;
}

Json window_json(const Interval& window) {
  return {{"start_ns", window.first}, {"end_ns", window.second}};
}

Json run_json(const RunSummary& summary) {
  const store::Run& run = summary.run;
  return {{"file", summary.file},
          {"version", run.version},
          {"command", run.command},
          {"directory", run.directory},
          {"host", run.host},
          {"started", run.started},
          {"tools", run.tools},
          {"launches", run.launches},
          {"passes", run.passes},
          {"wall_ns", or_null(run.wall_ns)},
          {"recorded_ns", or_null(summary.recorded_ns())},
          {"windows", summary.windows ? list_of(*summary.windows, window_json) : Json()},
          {"exit_status", or_null(run.exit_status)},
          {"signal", or_null(run.signal)}};
}

Json device_json(const DeviceSummary& summary) {
  const store::Device& device = summary.device;
  return {{"name", device.name},        {"api", device.api},
          {"driver", device.driver},    {"cores", or_null(device.cores)},
          {"host", summary.host},       {"commands", summary.commands},
          {"busy_ns", summary.busy_ns}, {"busy_share", or_null(summary.busy_share)}};
}

Json process_json(const ProcessSummary& summary) {
  const store::Process& process = summary.process;
  return {{"run", summary.run},
          {"pid", process.pid},
          {"parent_pid", process.parent_pid},
          {"api", process.api},
          {"command", process.command},
          {"pass", process.pass},
          {"start_ns", process.start_ns},
          {"end_ns", or_null(process.end_ns)},
          {"calls", summary.calls},
          {"commands", summary.commands},
          {"dropped_records", process.dropped_records}};
}

Json transfer_json(const TransferSummary& transfer) {
  return {{"kind", store::name_of(transfer.kind)},
          {"count", transfer.count},
          {"bytes", transfer.bytes},
          {"time_ns", transfer.times ? Json(transfer.times->total_ns) : Json()},
          {"gb_per_s", or_null(transfer.gigabytes_per_second())},
          {"timing", statistics_json(transfer.times)}};
}

Json call_json(const CallSummary& call) {
  return {{"name", call.name},   {"count", call.count},     {"errors", call.errors},
          {"bytes", call.bytes}, {"time_ns", call.time_ns}, {"max_ns", call.max_ns}};
}

Json notice_json(const store::Notice& notice) {
  return {{"code", notice.code},
          {"text", notice.text},
          {"remedy", or_null(notice.remedy)},
          {"count", notice.count}};
}

Json caveat_json(const Caveat& caveat) {
  return {{"code", caveat.code}, {"text", caveat.text}};
}

Json commands_json(const Summary& summary) {
  using enum store::CommandState;
  Json commands;
  for (const store::CommandState state :
       {completed, incomplete, failed, absurd, untimed, accompanying}) {
    const auto found = summary.commands.find(state);
    commands[std::string(name_of(state))] = found == summary.commands.end() ? 0 : found->second;
  }
  return commands;
}

Json head_json(const Summary& summary, const Job* job) {
  return {{"run", run_json(summary.runs.at(0))},
          {"runs", list_of(summary.runs, run_json)},
          {"job", job != nullptr ? job_json(summary, *job) : Json()},
          {"notices", list_of(summary.notices, notice_json)},
          {"caveats", list_of(summary.caveats, caveat_json)},
          {"devices", list_of(summary.devices, device_json)},
          {"energy", list_of(summary.energy, energy_json)},
          {"processes", list_of(summary.processes, process_json)},
          {"frames", list_of(summary.frames, frames_json)},
          {"commands", commands_json(summary)},
          {"overhead_ns", summary.overhead_ns},
          {"coverage", coverage_json(summary.coverage)},
          {"python_lines", list_of(summary.python_lines, line_summary_json)},
          {"copies", list_of(summary.transfers, transfer_json)},
          {"calls", list_of(summary.calls, call_json)}};
}

constexpr JsonFormats kEventFormats{
    [](std::string_view text) {
      const std::string quoted = dump(text, -1);
      return quoted.substr(1, quoted.size() - 2);
    },
    [](const Origin& origin) { return dump(origin_json(origin), -1); }};

// A list of the top object that is written item by item, since it may not fit in memory at once.
class StreamedList {
 public:
  StreamedList(std::ostream& out, const char* key) : out_(out) { out << ",\n\"" << key << "\": ["; }
  ~StreamedList() { out_ << "\n]"; }

  void add(const Json& item, int indent) {
    out_ << std::exchange(separator_, ",\n") << dump(item, indent);
  }

 private:
  std::ostream& out_;
  const char* separator_ = "\n";
};

void write_fields(std::ostream& out, const Json& object) {
  for (const auto& item : object.items()) {
    out << ",\n\"" << item.key() << "\": " << dump(item.value(), 2);
  }
}

void write_ranges(std::ostream& out, const Summary& summary) {
  std::vector<std::string> short_names;
  short_names.reserve(summary.kernels.size());
  for (const KernelSummary& kernel : summary.kernels) {
    short_names.push_back(listed_name(kernel.name));
  }
  StreamedList ranges(out, "ranges");
  for (const RangeSummary& range : summary.ranges) ranges.add(range_json(range, short_names), 2);
}

}  // namespace

Json statistics_json(const std::optional<Statistics>& times) {
  if (!times) return {};
  return {{"samples", times->samples}, {"total_ns", times->total_ns},
          {"min_ns", times->min_ns},   {"median_ns", times->median_ns},
          {"p95_ns", times->p95_ns},   {"max_ns", times->max_ns}};
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

void write_outline_json(std::ostream& out, const Summary& summary, const Diagnosis& diagnosis,
                        const Job* job) {
  Json json = diagnosis_json(summary, diagnosis);
  json["roofline"] = roofline_json(summary, diagnosis.roofline);
  json.update(head_json(summary, job));
  json["kernels"] = list_of(summary.kernels, [&](const KernelSummary& kernel) {
    return kernel_outline(kernel, summary.origins);
  });
  out << dump(json, -1);
}

void write_json(std::ostream& out, const Summary& summary,
                const std::vector<ResultFile>* timeline_of, const Diagnosis* diagnosis,
                const Job* job) {
  out << "{\n\"schema\": " << kSchema;
  if (diagnosis != nullptr) write_fields(out, diagnosis_json(summary, *diagnosis));
  if (diagnosis != nullptr) {
    write_fields(out, {{"roofline", roofline_json(summary, diagnosis->roofline)}});
  }
  write_fields(out, head_json(summary, job));
  {
    StreamedList kernels(out, "kernels");
    for (const KernelSummary& kernel : summary.kernels) {
      kernels.add(kernel_json(kernel, summary.origins), 2);
    }
  }
  write_ranges(out, summary);
  if (timeline_of != nullptr) {
    const StreamedList events(out, "timeline");
    write_timeline_items(out, *timeline_of, kEventFormats);
  }
  out << "\n}\n";
}

}  // namespace warpglass::report

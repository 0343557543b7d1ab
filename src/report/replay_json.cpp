

#include "analysis/replays.h"
#include "collect/filter.h"
#include "report/json_parts.h"
#include "report/replay.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

Json replay_device_json(const collect::ReplayDevice& device) {
  return {{"name", device.name},
          {"platform", device.platform},
          {"driver", device.driver},
          {"emulated", device.is_emulator()}};
}

Json argument_json(const wire::CapturedArgument& argument, const wire::CapturedLaunch& launch) {
  using Kind = wire::CapturedArgument::Kind;
  if (argument.kind == Kind::value) return {{"kind", "value"}, {"bytes", argument.value.size()}};
  if (argument.kind == Kind::empty) return {{"kind", "empty"}, {"bytes", argument.size}};
  if (argument.kind == Kind::sampler) return {{"kind", "sampler"}};
  constexpr std::array kKinds{"buffer", "image", "svm"};
  const wire::CapturedMemory& memory = launch.memory[argument.memory];
  return {{"kind", kKinds.at(static_cast<std::size_t>(memory.kind))},
          {"bytes", memory.bytes},
          {"changed", memory.after ? Json(memory.after != memory.before) : Json()}};
}

Json launch_json(const collect::Capture& capture, std::size_t index) {
  const wire::CapturedLaunch& launch = capture.launches[index];
  const collect::CapturedProgram& program = capture.programs[launch.program];
  return {
      {"index", index + 1},
      {"kernel", launch.kernel},
      {"hash", format_hash(collect::kernel_hash(launch.kernel, program.code_hash))},
      {"launch", launch.number},
      {"process", launch.process},
      {"lanes", launch.lanes},
      {"group", launch.group.empty() ? Json() : Json(launch.group)},
      {"offset", launch.offset},
      {"arguments",
       list_of(launch.arguments, [&](const auto& each) { return argument_json(each, launch); })},
      {"code", list_of(program.units, [](const auto& unit) { return unit.name; })},
      {"captured",
       {{"device", program.device},
        {"platform", program.platform},
        {"time_ns", or_null(launch.time_ns)},
        {"finished", launch.finished}}},
  };
}

// JSON has no infinity: an unbounded error is written as null.
Json difference_json(const collect::Difference& difference) {
  return {{"argument", or_null(difference.argument)},
          {"name", or_null(difference.name)},
          {"type", difference.type},
          {"values", difference.values},
          {"differing", difference.differing},
          {"beyond_tolerance", difference.beyond_tolerance},
          {"first",
           {{"byte", difference.first_byte},
            {"place", difference.first_place},
            {"expected", difference.expected},
            {"actual", difference.actual}}},
          {"max_absolute", difference.absolute},
          {"max_relative", difference.relative},
          {"max_ulps", difference.ulps}};
}

Json failure_json(const collect::ReplayFailure& failure) {
  constexpr std::array kStages{"build", "setup", "run"};
  return {{"stage", kStages.at(static_cast<std::size_t>(failure.stage))},
          {"cause", failure.cause},
          {"remedy", or_null(failure.remedy)},
          {"build_log", failure.build_log}};
}

Json time_json(const analysis::TimeSpread& spread, const std::vector<std::uint64_t>& times) {
  return {{"median_ns", spread.median_ns},
          {"min_ns", spread.least_ns},
          {"lower_quartile_ns", spread.lower_quartile_ns},
          {"upper_quartile_ns", spread.upper_quartile_ns},
          {"max_ns", spread.most_ns},
          {"runs_ns", times}};
}

Json trial_json(const std::optional<collect::Trial>& trial, const wire::CapturedLaunch& launch) {
  if (!trial) return {};
  const std::optional<analysis::TimeSpread> spread = analysis::spread_of(trial);
  Json json{{"outputs", name_of(analysis::match_of(*trial, launch))},
            {"differences", list_of(trial->differences, difference_json)},
            {"varies", trial->varies},
            {"time", spread ? time_json(*spread, trial->times_ns) : Json()},
            {"failure", trial->failure ? failure_json(*trial->failure) : Json()},
            {"printed", trial->output}};
  if (const auto& differences = trial->differences_from_original) {
    json["against_original"] = {{"outputs", name_of(analysis::match_of(*differences))},
                                {"differences", list_of(*differences, difference_json)}};
  }
  return json;
}

Json replayed_json(const collect::Capture& capture, const collect::ReplayedLaunch& replayed) {
  const wire::CapturedLaunch& launch = capture.launches[replayed.index];
  const std::optional<analysis::TimeChange> change = analysis::change_of(replayed.trials);
  Json json = launch_json(capture, replayed.index);
  json["device"] = replay_device_json(replayed.device);
  json["outputs"] = name_of(analysis::match_of(replayed, capture));
  json["speedup"] = change ? Json(change->speedup) : Json();
  json["speedup_is_clear"] = change ? Json(change->is_clear) : Json();
  json["original"] = trial_json(replayed.trials.original, launch);
  json["edited"] = trial_json(replayed.trials.edited, launch);
  return json;
}

Json head_json(const NamedCapture& file) {
  return {{"schema", kSchema},
          {"capture",
           {{"file", file.name},
            {"command", file.capture.command},
            {"started", file.capture.started},
            {"version", file.capture.version}}}};
}

}  // namespace

void write_devices_json(std::ostream& out, const std::vector<collect::ReplayDevice>& devices) {
  write_document(out, {{"schema", kSchema}, {"devices", list_of(devices, replay_device_json)}});
}

void write_capture_json(std::ostream& out, const NamedCapture& file,
                        const std::vector<std::size_t>& launches) {
  Json json = head_json(file);
  json["launches"] =
      list_of(launches, [&](std::size_t index) { return launch_json(file.capture, index); });
  write_document(out, json);
}

void write_replay_json(std::ostream& out, const NamedCapture& file,
                       const collect::ReplayResult& result, const std::string& tools_report) {
  Json json = head_json(file);
  json["outputs"] = name_of(analysis::worst_match(result, file.capture));
  json["edits"] = result.edits;
  json["launches"] =
      list_of(result.launches, [&](const auto& each) { return replayed_json(file.capture, each); });
  json["report"] = tools_report.empty() ? Json() : Json::parse(tools_report);
  write_document(out, json);
}

}  // namespace warpglass::report

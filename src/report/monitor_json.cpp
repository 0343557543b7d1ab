#include "report/monitor_json.h"

#include <cmath>

#include "report/json_parts.h"

namespace warpglass::report {
namespace {

using monitor::Scope;
using monitor::Unit;

Json rounded(std::optional<double> value) {
  return value ? Json(std::round(*value * 1000) / 1000) : Json();
}

Json value_json(std::optional<double> value, Unit unit) {
  const bool is_whole = unit == Unit::bytes || unit == Unit::bytes_per_s || unit == Unit::count;
  return value && is_whole ? Json(std::llround(*value)) : rounded(value);
}

void add_readings(Json& json, const monitor::Readings& readings, Scope scope) {
  Json reasons = Json::object();
  for (const monitor::MetricInfo& info : monitor::all_metrics()) {
    if (info.scope != scope) continue;
    const std::string name(info.name);
    json[name] = value_json(readings.value(info.metric), info.unit);
    if (!readings.value(info.metric)) reasons[name] = readings.reason(info.metric);
  }
  json["unavailable"] = std::move(reasons);
}

Json engine_json(const monitor::Engine& engine) {
  Json json;
  json["name"] = engine.name;
  json["busy_percent"] = rounded(engine.busy_percent);
  return json;
}

Json core_json(const monitor::CpuCore& core) {
  Json json;
  json["number"] = core.number;
  json["busy_percent"] = rounded(core.busy_percent);
  return json;
}

Json process_use_json(const monitor::ProcessUse& process) {
  Json json;
  json["pid"] = process.pid;
  json["name"] = or_null(process.name);
  json["memory_bytes"] = or_null(process.memory_bytes);
  json["busy_percent"] = rounded(process.busy_percent);
  json["engines"] = list_of(process.engines, engine_json);
  return json;
}

Json live_device_json(const monitor::Device& device) {
  Json json;
  json["id"] = device.id;
  json["name"] = device.name;
  json["driver"] = or_null(device.driver);
  json["sources"] = device.sources;
  add_readings(json, device.readings, Scope::device);
  json["throttled_by"] = or_null(device.throttled_by);
  if (!device.throttled_by) json["unavailable"]["throttled_by"] = device.why_no_throttles;
  json["engines"] = list_of(device.engines, engine_json);
  json["processes"] = list_of(device.processes, process_use_json);
  json["processes_note"] = or_null(device.processes_note);
  return json;
}

Json kernel_use_json(const monitor::KernelUse& kernel) {
  Json json;
  json["name"] = kernel.name;
  json["launches_per_s"] = rounded(kernel.launches_per_s);
  json["time_percent"] = kernel.mean_ns ? rounded(kernel.time_percent) : Json();
  json["mean_ns"] = value_json(kernel.mean_ns, Unit::count);
  return json;
}

Json program_json(const monitor::ProgramUse& program) {
  Json json;
  json["pids"] = program.pids;
  add_readings(json, program.readings, Scope::program);
  json["kernels"] = list_of(program.kernels, kernel_use_json);
  return json;
}

Json live_notice_json(const monitor::Notice& notice) {
  Json json;
  json["source"] = notice.source;
  json["reason"] = notice.reason;
  return json;
}

Json metric_json(const monitor::MetricInfo& info) {
  constexpr std::array kScopes{"machine", "device", "program"};
  Json json;
  json["name"] = info.name;
  json["scope"] = kScopes[static_cast<std::size_t>(info.scope)];
  json["unit"] = monitor::symbol_of(info.unit);
  json["label"] = info.label;
  json["meaning"] = info.meaning;
  return json;
}

}  // namespace

std::string sample_json(const monitor::Sample& sample, int indent) {
  Json json;
  json["schema"] = kSchema;
  json["unix_ms"] = sample.unix_ms;
  json["interval_ns"] = sample.interval_ns == 0 ? Json() : Json(sample.interval_ns);
  add_readings(json["machine"], sample.machine, Scope::machine);
  json["machine"]["cpu_cores"] = list_of(sample.cpu_cores, core_json);
  json["devices"] = list_of(sample.devices, live_device_json);
  json["program"] = sample.program ? program_json(*sample.program) : Json();
  json["notices"] = list_of(sample.notices, live_notice_json);
  return dump(json, indent);
}

std::string metrics_json(int indent) {
  return dump(list_of(monitor::all_metrics(), metric_json), indent);
}

}  // namespace warpglass::report

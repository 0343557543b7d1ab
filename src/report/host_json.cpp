#include "report/host_json.h"

#include <cmath>

#include "report/listed_name.h"

namespace warpglass::report {
namespace {

using analysis::HostProfile;

Json host_limit_json(const store::HostLimit& limit) {
  Json json;
  json["code"] = limit.code;
  json["text"] = limit.text;
  json["remedy"] = or_null(limit.remedy);
  return json;
}

Json frame_json(const store::HostFrame& frame) {
  Json json;
  json["name"] = frame.name;
  json["short_name"] = frame.file ? frame.name : listed_name(frame.name);
  json["module"] = or_null(frame.module);
  json["file"] = or_null(frame.file);
  json["line"] = or_null(frame.line);
  return json;
}

Json stack_json(const HostProfile::Stack& stack) {
  Json json;
  json["frames"] = stack.frames;
  json["state"] = analysis::name_of(stack.state);
  json["feeder"] = stack.is_feeder;
  json["inferred"] = stack.is_inferred;
  json["time_ns"] = stack.time.time_ns;
  json["idle_ns"] = stack.time.idle_ns;
  json["start_up_ns"] = stack.time.start_up_ns;
  return json;
}

Json function_json(const HostProfile::Function& function) {
  Json json;
  json["frame"] = function.frame;
  json["state"] = analysis::name_of(function.state);
  json["idle_ns"] = function.idle_ns;
  json["self_idle_ns"] = function.self_idle_ns;
  return json;
}

Json cause_json(const HostProfile::Cause& cause) {
  Json json;
  json["state"] = analysis::name_of(cause.state);
  json["frame"] = or_null(cause.frame);
  json["callee"] = or_null(cause.callee);
  json["idle_ns"] = cause.idle_ns;
  return json;
}

}  // namespace

Json host_json(const HostProfile& host) {
  Json json;
  json["limits"] = list_of(host.limits, host_limit_json);
  json["rate_hz"] = std::round(host.rate_hz);
  json["samples"] = host.samples;
  json["cpu"]["cores"] = or_null(host.cores);
  json["cpu"]["steady_cores"] = or_null(host.steady_cores);
  json["frames"] = list_of(host.frames, frame_json);
  json["stacks"] = list_of(host.stacks, stack_json);
  json["functions"] = list_of(host.functions, function_json);
  json["causes"] = list_of(host.causes, cause_json);
  return json;
}

}  // namespace warpglass::report

#include "report/diagnosis_json.h"

#include "report/advice_text.h"
#include "report/host_json.h"

namespace warpglass::report {
namespace {

using namespace analysis;

Json verdict_json(const Times& times) {
  const std::optional<Verdict> verdict = verdict_of(times);
  Json json;
  json["bound"] = verdict ? Json(name_of(verdict->bound)) : Json();
  json["doubtful"] = verdict && verdict->is_doubtful;
  json["steady_ns"] = times.steady_ns();
  Json& shares = json["shares"];
  if (!verdict) return json;
  for (const Bound bound : kBounds) {
    shares[std::string(name_of(bound))] =
        static_cast<double>(times.of(bound)) / static_cast<double>(times.steady_ns());
  }
  return json;
}

Json times_json(const Times& times) {
  Json json;
  json["program_ns"] = times.program_ns();
  json["busy_ns"] = times.busy_ns();
  json["idle_ns"] = times.idle_ns();
  json["overlap_ns"] = times.overlap_ns;
  json["waiting_ns"] = times.waiting_ns;
  for (std::size_t i = 0; i < kPhases; ++i) {
    json["phases"][std::string(name_of(static_cast<Phase>(i))).append("_ns")] = times.phases[i];
  }
  return json;
}

Json device_offload_json(const DeviceOffload& device) {
  Json json;
  json["device"] = device.device;
  json["verdict"] = verdict_json(device.times);
  json.update(times_json(device.times));
  return json;
}

Json traffic_json(const Traffic& traffic) {
  return {{"count", traffic.count}, {"bytes", traffic.bytes}, {"time_ns", traffic.time_ns}};
}

Json kernel_offload_json(const KernelOffload& kernel) {
  const auto launches = static_cast<Nanoseconds>(kernel.delayed_launches);
  Json json;
  json["to_device"] = traffic_json(kernel.to_device);
  json["to_host"] = traffic_json(kernel.to_host);
  json["mean_queue_delay_ns"] = launches > 0 ? Json(kernel.queue_delay_ns / launches) : Json();
  json["tiny_launches"] = kernel.tiny_launches;
  return json;
}

Json finding_json(const Summary& summary, const Finding& finding) {
  Json json;
  json["rule"] = finding.rule;
  json["kernel"] = finding.kernel ? Json(summary.kernels[*finding.kernel].name) : Json();
  json["estimated_speedup"] = finding.speedup;
  json["estimated_steady_speedup"] = finding.steady_speedup;
  json["estimated_kernel_speedup"] =
      finding.kernel_speedup ? Json(*finding.kernel_speedup) : Json();
  json["estimated_saving_ns"] = finding.saving_ns;
  json["title"] = finding.title;
  json["evidence"] = evidence_of(finding);
  json["figures"] = Json::object();
  for (const Measure& each : finding.figures) json["figures"][std::string(each.name)] = each.value;
  json["file"] = finding.place ? Json(finding.place->file) : Json();
  json["line"] = finding.place ? Json(finding.place->line) : Json();
  json["source"] = or_null(finding.place ? finding.place->text : "");
  json["fix"] = or_null(fix_of(finding));
  json["doc"] = finding.doc();
  json["modelled_for"] = or_null(finding.modelled_for);
  json["next_command"] = or_null(finding.next_command);
  return json;
}

Json suspicion_json(const Summary& summary, const Finding& suspicion) {
  Json json = finding_json(summary, suspicion);
  for (const auto& field : json.items()) {
    if (field.key().starts_with("estimated_")) field.value() = Json();
  }
  return json;
}

}  // namespace

Json diagnosis_json(const Summary& summary, const Diagnosis& diagnosis) {
  const Offload& offload = diagnosis.offload;
  Json json;
  json["verdict"] = verdict_json(offload.times);
  json["advice"] =
      list_of(diagnosis.advice, [&](const Finding& each) { return finding_json(summary, each); });
  json["suspicions"] = list_of(diagnosis.kernel_checks.suspicions,
                               [&](const Finding& each) { return suspicion_json(summary, each); });
  json["advice_rules"] = rule_names();
  json["advice_kernels"] = diagnosis.kernel_checks.checked;
  Json& details = json["offload"] = times_json(offload.times);
  details["waits"] = offload.waits;
  details["devices"] = list_of(offload.devices, device_offload_json);
  details["kernels"] = list_of(offload.kernels, kernel_offload_json);
  json["host"] = offload.host ? host_json(*offload.host) : Json();
  return json;
}

}  // namespace warpglass::report

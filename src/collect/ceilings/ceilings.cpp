#include "collect/ceilings/ceilings.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>

#include "base/environment.h"
#include "base/error.h"
#include "collect/ceilings/device_list.h"
#include "collect/run_details.h"
#include "collect/utc_time.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

constexpr const char* kMeasure = "run `warpglass devices --measure` while the device is idle";

// Devices that are alike share an entry. An OpenCL device may be the host's own cores, of which a
// process can be confined to some.
std::string model_of(const MachineDevice& device) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  if (device.api == "opencl") sched_getaffinity(0, sizeof allowed, &allowed);
  return fmt::format("{}\n{}\n{}\n{}\n{}", device.api, device.name, device.driver, device.cores,
                     CPU_COUNT(&allowed));
}

DeviceCeilings from_reply(const MeterReply& reply) {
  DeviceCeilings found;
  for (const Rate& rate : reply.rates) {
    found.rows.push_back({0, rate.roof, static_cast<std::uint64_t>(rate.per_second)});
  }
  found.has_failed = found.rows.empty();
  std::string& remark = found.source.remark;
  if (!reply.failure.empty()) {
    remark = (found.has_failed ? "" : "some are missing: ") + reply.failure;
  } else if (reply.was_busy()) {
    remark =
        fmt::format("{}other work took {:.0f}% of the device",
                    found.has_failed ? "" : "they may be too low: ", 100 * (1 - reply.free_share));
  }
  if (!remark.empty()) found.source.remedy = kMeasure;
  if (!found.has_failed) found.source.measured = utc_now();
  return found;
}

bool has_meter(const MachineDevice& device) {
  return device.api == "cuda" || device.api == "opencl";
}

// The ceilings of the same GPU as an API with a meter shows it.
DeviceCeilings borrow_ceilings(const MachineDevice& device, const CeilingPlan& plan,
                               const base::Cache& cache) {
  const DeviceList list = list_measurable_devices();
  for (const auto fact : {&MachineDevice::key, &MachineDevice::name}) {
    for (const DeviceList::Entry& each : list.entries) {
      if (each.device.*fact == device.*fact) return find_ceilings(each.device, plan, cache);
    }
  }
  return {{.remark = "they are measured through CUDA or OpenCL, and neither shows this device",
           .remedy = "install its OpenCL driver, then run with --ceilings again"}};
}

}  // namespace

Measuring choose_measuring(const std::optional<std::string>& option) {
  const std::string word = option.value_or(base::environment(kCeilingsVariable).value_or("once"));
  if (word == "once") return Measuring::once;
  if (word == "again") return Measuring::again;
  if (word == "skip") return Measuring::skip;
  throw base::Error(
      fmt::format("{} does not take '{}'", option ? "--ceilings" : kCeilingsVariable, word),
      "give once, again or skip");
}

CeilingPlan plan_after(const RunDescription& run, Measuring wanted) {
  const auto outlives = [](const store::Notice& each) { return each.code == "still_running"; };
  if (run.run.signal) return {Measuring::skip, "a signal ended the run"};
  if (std::any_of(run.notices.begin(), run.notices.end(), outlives)) {
    return {Measuring::skip, "measuring could disturb the program's children"};
  }
  if (place_in_job().ranks > 1U) return {Measuring::skip, "measuring could disturb other ranks"};
  return {wanted};
}

DeviceCeilings find_ceilings(const MachineDevice& device, const CeilingPlan& plan,
                             const base::Cache& cache) {
  const std::string model = model_of(device);
  const std::optional<std::string> entry = cache.find({"ceilings", model});
  const auto known = entry ? std::optional(wire::decode<DeviceCeilings>(*entry)) : std::nullopt;
  if (known && plan.measuring != Measuring::again) return *known;
  if (plan.measuring == Measuring::skip) {
    return {{.remark = plan.reason_to_skip,
             .remedy = "run `warpglass devices --measure`, then profile again"}};
  }
  if (!has_meter(device)) {
    DeviceCeilings found = borrow_ceilings(device, plan, cache);
    if (!found.has_failed) cache.store({"ceilings", model}, wire::encode(found));
    return found;
  }
  plan.say("measuring the ceilings of " + device.name + ", to keep for later runs");
  const MeterOutcome outcome = plan.meter(device.api, {device, plan.measuring == Measuring::again});
  DeviceCeilings found = from_reply(outcome.reply);
  // A crash or a hang is not repeated at the end of every run, but it displaces no figures.
  const bool is_lasting = outcome.is_fault && (!known || known->has_failed);
  if (!found.has_failed || is_lasting) cache.store({"ceilings", model}, wire::encode(found));
  return found;
}

}  // namespace warpglass::collect

#include "monitor/sample.h"

namespace warpglass::monitor {

std::string_view Readings::reason(Metric metric) const {
  const Reading& reading = at(metric);
  if (reading.value) return {};
  return reading.reason.empty() ? std::string_view("the driver does not offer it") : reading.reason;
}

void Readings::set(Metric metric, double value) {
  if (at(metric).value) return;
  const MetricInfo& info = info_of(metric);
  // A counter and the clock are read a moment apart, so a share can overshoot a little.
  if (info.most == 100 && value > 100 && value <= 110) value = 100;
  const double least = info.unit == Unit::celsius ? -100 : 0;
  if (value >= least && value <= info.most) {
    at(metric).value = value;
  } else {
    explain(metric, "the driver gave an impossible value");
  }
}

void Readings::explain(Metric metric, std::string_view reason) {
  if (at(metric).reason.empty()) at(metric).reason = reason;
}

void Readings::set(Metric metric, std::optional<double> value, std::string_view reason_for_none) {
  if (value) {
    set(metric, *value);
  } else {
    explain(metric, reason_for_none);
  }
}

}  // namespace warpglass::monitor

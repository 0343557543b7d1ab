#include "report/host_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/names.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;

constexpr std::size_t kScreenCauses = 3;
constexpr std::size_t kTableCauses = 15;
constexpr std::size_t kFunctionWidth = 40;
constexpr double kLeastScreenShare = 0.05;
// Shares of fewer samples would be chance.
constexpr double kFewestSamples = 5;

std::string label_of(const store::HostFrame& frame) {
  if (!frame.file) return base::short_name(frame.name, kFunctionWidth);
  return fmt::format("{} ({}:{})", frame.name, frame.file->substr(frame.file->rfind('/') + 1),
                     frame.line.value_or(0));
}

std::string describe(const HostProfile& host, const HostProfile::Cause& cause) {
  constexpr std::array<const char*, store::kThreadStates> kDoings{
      "computing", "sleeping", "waiting", "reading or writing", "blocked"};
  std::string text = kDoings.at(static_cast<std::size_t>(cause.state));
  if (cause.frame) text += " in " + label_of(host.frames[*cause.frame]);
  if (cause.callee) text += (cause.frame ? " > " : " in ") + label_of(host.frames[*cause.callee]);
  return text;
}

double share_of(const HostProfile& host, const HostProfile::Cause& cause) {
  return fraction_of(cause.idle_ns, host.idle_ns);
}

bool has_enough_samples(const HostProfile& host) {
  return static_cast<double>(host.idle_ns) / 1e9 * host.rate_hz >= kFewestSamples;
}

void add_limits(Page& page, const HostProfile& host) {
  for (const store::HostLimit& limit : host.limits) {
    page.aside(
        fmt::format("Stacks: {}{}{}.", limit.text, limit.remedy.empty() ? "" : "; ", limit.remedy),
        "  ");
  }
}

}  // namespace

void add_host_causes(Page& page, const Offload& offload) {
  if (!offload.host || !has_enough_samples(*offload.host)) return;
  const HostProfile& host = *offload.host;
  const std::string use =
      host.steady_cores ? fmt::format(" (CPU use {:.1f} cores)", *host.steady_cores) : "";
  page.paragraph("  ", fmt::format("While the device was idle, the host{} was:", use), Style::plain,
                 kEvery);
  for (std::size_t i = 0; i < std::min(host.causes.size(), kScreenCauses); ++i) {
    const double share = share_of(host, host.causes[i]);
    if (i > 0 && share < kLeastScreenShare) break;
    page.paragraph(fmt::format("  {:>5} ", format_share(share)), describe(host, host.causes[i]),
                   Style::plain, 2);
  }
  add_limits(page, host);
}

void add_host_table(Page& page, const Offload& offload) {
  if (!offload.host) return;
  const HostProfile& host = *offload.host;
  std::vector<Cells> rows;
  for (std::size_t i = 0; i < std::min(host.causes.size(), kTableCauses); ++i) {
    const HostProfile::Cause& cause = host.causes[i];
    rows.push_back(
        {describe(host, cause), format_time(cause.idle_ns), page.bar(share_of(host, cause))});
  }
  page.gap();
  if (!rows.empty()) {
    page.table({{"The host, while the device was idle", Column::Fit::elastic},
                {"time"},
                {"share", Column::Fit::text}},
               std::move(rows), true);
  }
  std::string facts = fmt::format("{} of the host's threads, at {:.0f} a second.",
                                  format_count(host.samples, "sample", "samples"), host.rate_hz);
  if (host.cores) facts += fmt::format(" CPU use: {:.2f} cores", *host.cores);
  if (host.steady_cores) facts += fmt::format(", {:.2f} in the steady state", *host.steady_cores);
  page.aside(host.cores ? facts + "." : facts, "  ");
  add_limits(page, host);
}

}  // namespace warpglass::report

#include "report/roofline_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "report/device_list.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;
using Fit = Column::Fit;

std::string format_per_second(double rate, RoofKind kind) {
  constexpr std::array kPrefixes{"", "k", "M", "G", "T", "P"};
  std::size_t prefix = 0;
  for (; rate >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) rate /= 1000;
  const char* unit = kind == RoofKind::compute ? "FLOP" : kind == RoofKind::issue ? "inst" : "B";
  return fmt::format("{} {}{}/s", format_real(rate), kPrefixes.at(prefix), unit);
}

// A bar ends at 100%, and a share need not.
std::string share_cell(const Page& page, const RoofUse& use) {
  if (!use.share) return "-";
  return *use.share > 1 ? fmt::format("{:.0f}%", 100 * *use.share) : page.bar(*use.share);
}

std::string title_of(const RoofUse& use) {
  return title_of_roof(use.roof) + (use.is_modelled ? " (modelled)" : "");
}

std::string rate_cell(const KernelPlace& place, double rate, RoofKind kind) {
  const char* mark = place.time_basis == TimeBasis::instrumented ? ">"
                     : place.time_basis == TimeBasis::modelled   ? "~"
                                                                 : "";
  return mark + format_per_second(rate, kind);
}

void add_remark(Page& page, const std::string& lead, const Remark& remark) {
  page.aside(lead + remark.text + (remark.remedy.empty() ? "" : "; try: " + remark.remedy), "  ");
}

void add_gaps(Page& page, const std::vector<const KernelPlace*>& places) {
  std::set<std::string> said;
  for (const KernelPlace* place : places) {
    for (const Remark& gap : place->gaps) {
      if (said.insert(gap.text).second) add_remark(page, "", gap);
    }
  }
}

void add_roofs(Page& page, const DeviceRoofs& device) {
  std::vector<Cells> rows;
  rows.reserve(device.roofs.size());
  for (const Roof& roof : device.roofs) {
    rows.push_back({title_of_roof(roof.name), format_per_second(roof.per_second, roof.kind)});
  }
  if (!rows.empty()) {
    page.table({{"ceiling", Fit::text}, {"measured " + device.measured.substr(0, 10)}},
               std::move(rows), false);
  }
  if (device.remark) add_remark(page, device.roofs.empty() ? "no ceilings: " : "", *device.remark);
}

void add_uses(Page& page, const std::vector<const KernelPlace*>& places,
              const std::vector<std::string>& labels) {
  std::vector<Cells> rows;
  for (const KernelPlace* place : places) {
    for (const RoofUse& use : place->uses) {
      rows.push_back({&use == place->uses.data() ? labels[place->kernel] : "", title_of(use),
                      rate_cell(*place, use.per_second, use.kind),
                      use.intensity ? format_real(*use.intensity) : "", share_cell(page, use)});
    }
  }
  if (rows.empty()) return;
  page.gap();
  page.table({{"kernel", Fit::elastic},
              {"roof", Fit::text},
              {"rate"},
              {"FLOP/B"},
              {"of the roof", Fit::text}},
             std::move(rows), false);
}

}  // namespace

void add_nearest_roofs(Page& page, const Roofline& roofline, const std::vector<std::string>& labels,
                       std::size_t most) {
  std::vector<Cells> rows;
  std::vector<const KernelPlace*> shown;
  for (std::size_t kernel = 0; kernel < labels.size() && shown.size() < most; ++kernel) {
    const KernelPlace* place = roofline.place_of(kernel);
    const RoofUse* use = place != nullptr ? place->nearest() : nullptr;
    if (use == nullptr) continue;
    shown.push_back(place);
    rows.push_back({labels[kernel], title_of(*use), rate_cell(*place, use->per_second, use->kind),
                    share_cell(page, *use)});
  }
  if (rows.empty()) return;
  page.gap();
  page.table(
      {{"Roofline", Fit::elastic}, {"nearest roof", Fit::text}, {"rate"}, {"of it", Fit::text}},
      std::move(rows), true);
  std::set<std::size_t> devices;
  for (const KernelPlace* place : shown) {
    const std::optional<Remark>& remark = roofline.devices[place->device].remark;
    if (remark && devices.insert(place->device).second) add_remark(page, "ceilings: ", *remark);
  }
  add_gaps(page, shown);
}

void add_roofline(Page& page, const Summary& summary, const Roofline& roofline,
                  const std::vector<std::string>& labels) {
  for (std::size_t device = 0; device < roofline.devices.size(); ++device) {
    std::vector<const KernelPlace*> places;
    for (const KernelPlace& place : roofline.places) {
      if (place.device == device) places.push_back(&place);
    }
    if (places.empty()) continue;
    page.gap();
    page.heading("Roofline", "  " + summary.devices[device].device.name);
    add_roofs(page, roofline.devices[device]);
    add_uses(page, places, labels);
    add_gaps(page, places);
  }
}

void write_devices_text(std::ostream& out, const std::vector<ListedDevice>& devices,
                        const Terminal& terminal) {
  Page page(terminal);
  if (devices.empty()) page.line("No device was found. `warpglass doctor` checks the drivers.");
  for (const auto& [number, key, device, roofs] : devices) {
    page.gap();
    page.heading(fmt::format("{}: {}", number, device.name),
                 "  " + std::string(store::title_of_api(device.api)));
    page.aside(fmt::format("{}, {}, {}", format_count(device.cores.value_or(0), "core", "cores"),
                           device.driver, key),
               "  ");
    add_roofs(page, roofs);
  }
  page.write(out);
}

}  // namespace warpglass::report

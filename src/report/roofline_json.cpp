#include "report/roofline_json.h"

#include "analysis/time_basis.h"
#include "report/device_list.h"

namespace warpglass::report {
namespace {

using namespace analysis;

Json roof_json(const Roof& roof) {
  return {{"name", roof.name},
          {"title", title_of_roof(roof.name)},
          {"kind", name_of(roof.kind)},
          {"per_second", roof.per_second}};
}

Json use_json(const RoofUse& use) {
  Json json;
  json["roof"] = use.roof;
  json["kind"] = name_of(use.kind);
  json["amount"] = use.amount;
  json["modelled"] = use.is_modelled;
  json["per_second"] = use.per_second;
  json["intensity"] = or_null(use.intensity);
  json["share"] = or_null(use.share);
  return json;
}

Json place_json(const Summary& summary, const KernelPlace& place) {
  Json json;
  json["kernel"] = place.kernel;
  json["name"] = summary.kernels[place.kernel].name;
  json["device"] = place.device;
  json["time_ns"] = place.time_ns;
  json["time_basis"] = name_of(place.time_basis);
  json["flops"] = or_null(place.flops);
  json["flops_per_second"] = or_null(place.flops_per_second());
  json["nearest"] = place.nearest() != nullptr ? Json(place.nearest()->roof) : Json();
  json["uses"] = list_of(place.uses, use_json);
  json["gaps"] = list_of(place.gaps, remark_json);
  return json;
}

Json roofs_json(const DeviceRoofs& device) {
  Json json;
  json["measured"] = or_null(device.measured);
  json["remark"] = device.remark ? remark_json(*device.remark) : Json();
  json["roofs"] = list_of(device.roofs, roof_json);
  return json;
}

}  // namespace

Json roofline_json(const Summary& summary, const Roofline& roofline) {
  Json json;
  Json& devices = json["devices"] = Json::array();
  for (std::size_t i = 0; i < roofline.devices.size(); ++i) {
    devices.push_back({{"device", i}, {"name", summary.devices[i].device.name}});
    devices.back().update(roofs_json(roofline.devices[i]));
  }
  json["kernels"] =
      list_of(roofline.places, [&](const KernelPlace& each) { return place_json(summary, each); });
  return json;
}

void write_devices_json(std::ostream& out, const std::vector<ListedDevice>& devices) {
  const auto device_json = [](const ListedDevice& each) {
    Json json;
    json["number"] = each.number;
    json["key"] = each.key;
    json["api"] = each.device.api;
    json["name"] = each.device.name;
    json["driver"] = each.device.driver;
    json["cores"] = or_null(each.device.cores);
    json.update(roofs_json(each.roofs));
    return json;
  };
  write_document(out, {{"schema", kSchema}, {"devices", list_of(devices, device_json)}});
}

}  // namespace warpglass::report

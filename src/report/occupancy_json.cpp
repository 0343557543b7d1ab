#include "report/occupancy_json.h"

#include "base/text.h"
#include "device/improvements.h"
#include "report/occupancy.h"
#include "report/occupancy_words.h"

namespace warpglass::report {
namespace {

using namespace device;

Json unless_zero(std::uint64_t figure) {
  return figure == 0 ? Json() : Json(figure);
}

Json sizes_json(Sizes sizes, std::uint32_t unit) {
  return list_of(sizes, [&](std::uint32_t size) { return size * unit; });
}

Json limit_json(const Limit& limit) {
  return {{"limiter", name_of(limit.limiter)},
          {"taken", limit.taken},
          {"available", limit.available},
          {"groups", limit.groups}};
}

Json waves_json(const std::optional<Waves>& waves) {
  if (!waves) return {};
  return {{"count", waves->count},
          {"groups", waves->groups},
          {"groups_per_wave", waves->groups_per_wave},
          {"full", waves->full},
          {"groups_in_tail", waves->groups_in_tail},
          {"tail_occupancy", waves->tail_occupancy}};
}

Json improvement_json(const Improvement& improvement) {
  const auto edit_json = [](const Edit& edit) {
    return Json{{"setting", name_of(edit.setting)}, {"from", edit.from}, {"to", edit.to}};
  };
  return {{"edits", list_of(improvement.edits, edit_json)}, {"occupancy", improvement.occupancy}};
}

Json answer_json(const device::Device& device, const device::Launch& launch,
                 const Occupancy& occupancy) {
  return {{"groups_per_core", occupancy.groups_per_core},
          {"core_occupancy", occupancy.core},
          {"peak_occupancy", occupancy.peak},
          {"average_occupancy", occupancy.average},
          {"limiters", list_of(occupancy.limiters, [](Limiter each) { return name_of(each); })},
          {"groups_that_fit", occupancy.groups_that_fit},
          {"theoretical_occupancy", occupancy.theoretical},
          {"warps_per_group", occupancy.warps_per_group},
          {"warp_slots", occupancy.warp_slots},
          {"registers", unless_zero(launch.registers)},
          {"shared_bytes", launch.shared_bytes},
          {"carveout", or_null(launch.carveout)},
          {"limits", list_of(occupancy.limits, limit_json)},
          {"waves", waves_json(occupancy.waves)},
          {"improvements", list_of(improvements(device, launch), improvement_json)}};
}

Json registers_json(const RegisterFile& file) {
  if (file.size == 0) return {};
  return {{"per_scheduler", file.size},
          {"step", file.step},
          {"most", file.most},
          {"is_by_lane", file.is_by_lane}};
}

Json products_json(const Family& family) {
  Json list = Json::array();
  for (const Product& product : products()) {
    if (product.family != family.name) continue;
    std::vector<std::string_view> ids = base::split(product.pci_ids, ' ');
    std::erase(ids, "");
    list.push_back({{"name", product.name}, {"units", product.units}, {"pci_ids", ids}});
  }
  return list;
}

Json family_json(const Family& family) {
  const SharedMemory& shared = family.shared;
  const VendorFacts& vendor = facts_of(family.vendor);
  return {{"name", family.name},
          {"title", family.title},
          {"vendor", vendor.name},
          {"unit", vendor.unit},
          {"usual_units", family.usual_units},
          {"units_per_core", family.units_per_core},
          {"schedulers", family.schedulers},
          {"warp_slots", family.warp_slots()},
          {"warp_sizes", sizes_json(family.warp_sizes, 1)},
          {"largest_group", family.largest_group},
          {"group_slots", family.group_slots},
          {"barriers", unless_zero(family.barriers)},
          {"registers", registers_json(family.registers)},
          {"scalar_registers", registers_json(family.scalar_registers)},
          {"shared_bytes",
           {{"per_core", shared.size},
            {"most", shared.most},
            {"reserved", shared.reserved},
            {"step", shared.step},
            {"allocations", sizes_json(shared.allocations_kib, 1024)},
            {"carveouts", sizes_json(shared.carveouts_kib, 1024)}}},
          {"source", family.source},
          {"products", products_json(family)},
          {"source_of_products", vendor.source_of_products}};
}

Json curve_json(const Curve& curve) {
  Json json;
  json["setting"] = name_of(curve.setting);
  json["current"] = curve.current;
  json["steps"] = list_of(curve.steps, [](const Step& step) {
    return Json::array({step.up_to, step.occupancy});
  });
  return json;
}

}  // namespace

Json occupancy_display_json(const device::Device& device, const device::Launch& launch,
                            const Occupancy& occupancy) {
  Json json;
  json["curves"] = list_of(curves(device, launch), curve_json);
  json["limited_by"] = describe_limiters(occupancy);
  json["changes"] = describe_improvements(device, launch);
  json["limit_rows"] = limit_rows(occupancy);
  if (occupancy.waves) json["waves_text"] = describe_waves(*occupancy.waves);
  return json;
}

Json occupancy_json(const std::optional<analysis::ShapeOccupancy>& shape) {
  if (!shape) return {};
  Json json = answer_json(shape->device, shape->launch, shape->occupancy);
  json["family"] = shape->device.family->name;
  json["launches"] = shape->launches;
  return json;
}

void write_occupancy_json(std::ostream& out, const OccupancyCase& asked) {
  const auto& [device, launch, kernel, notes] = asked;
  const Occupancy occupancy = occupancy_of(device, launch);
  Json json{{"schema", kSchema},
            {"device",
             {{"name", device.name()},
              {"family", device.family->name},
              {"units", device.units},
              {"cores", occupancy.cores},
              {"source", device.family->source}}},
            {"kernel", or_null(kernel)},
            {"group", launch.group},
            {"lanes", or_null(launch.lanes)},
            {"warp_size", occupancy.warp_size},
            {"barriers", launch.barriers}};
  json.update(answer_json(device, launch, occupancy));
  for (const Curve& curve : curves(device, launch)) {
    json["curves"][std::string(name_of(curve.setting))] =
        list_of(curve.steps, [](const Step& step) {
          return Json{{"up_to", step.up_to}, {"occupancy", step.occupancy}};
        });
  }
  json["notes"] = notes;
  json["display"] = occupancy_display_json(device, launch, occupancy);
  write_document(out, json);
}

void write_devices_json(std::ostream& out) {
  write_document(out, {{"schema", kSchema}, {"families", list_of(families(), family_json)}});
}

}  // namespace warpglass::report

#include "analysis/roofs.h"

#include <algorithm>
#include <array>
#include <map>

namespace warpglass::analysis {
namespace {

using enum RoofKind;

struct KnownRoof {
  std::string_view name;
  RoofKind kind;
  std::string_view title;
};

constexpr std::array kRoofs = std::to_array<KnownRoof>({
    {"f64", compute, "FP64"},
    {"f32", compute, "FP32"},
    {"f16", compute, "FP16"},
    {"bf16", compute, "BF16"},
    {"tensor_f64", compute, "tensor FP64"},
    {"tensor_tf32", compute, "tensor TF32"},
    {"tensor_f16", compute, "tensor FP16"},
    {"tensor_bf16", compute, "tensor BF16"},
    {"tensor_f8", compute, "tensor FP8"},
    {"instructions", issue, "instruction issue"},
    {"l1", memory, "L1 cache"},
    {"shared", memory, "shared memory"},
    {"l2", memory, "L2 cache"},
    {"dram", memory, "DRAM"},
    {"to_device", transfer, "to the device, pinned"},
    {"to_host", transfer, "to the host, pinned"},
    {"to_device_pageable", transfer, "to the device, pageable"},
    {"to_host_pageable", transfer, "to the host, pageable"},
});

}  // namespace

std::string_view name_of(RoofKind kind) {
  constexpr std::array kNames{"compute", "issue", "memory", "transfer"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string title_of_roof(std::string_view name) {
  const auto* known = std::find_if(kRoofs.begin(), kRoofs.end(),
                                   [&](const KnownRoof& each) { return each.name == name; });
  return std::string(known != kRoofs.end() ? known->title : name);
}

std::optional<double> DeviceRoofs::rate(std::string_view name) const {
  for (const Roof& roof : roofs) {
    if (roof.name == name) return roof.per_second;
  }
  return std::nullopt;
}

DeviceRoofs roofs_of(const store::CeilingSource& source, const std::vector<store::Ceiling>& rows) {
  DeviceRoofs device{.measured = source.measured};
  if (!source.remark.empty()) device.remark = {source.remark, source.remedy};
  for (const KnownRoof& known : kRoofs) {
    const auto row = std::find_if(rows.begin(), rows.end(), [&](const store::Ceiling& each) {
      return each.name == known.name && each.per_second > 0;
    });
    if (row == rows.end()) continue;
    device.roofs.push_back({row->name, known.kind, static_cast<double>(row->per_second)});
  }
  return device;
}

std::vector<DeviceRoofs> read_roofs(const store::Reader& reader) {
  std::map<store::Id, store::CeilingSource> sources;
  std::map<store::Id, std::vector<store::Ceiling>> rows;
  reader.for_each<store::CeilingSource>([&](const auto& row) { sources[row.device] = row; });
  reader.for_each<store::Ceiling>([&](const auto& row) { rows[row.device].push_back(row); });
  const store::CeilingSource none{.remark = "the result is from before they were measured",
                                  .remedy = "profile the program again"};
  std::vector<DeviceRoofs> devices;
  reader.for_each<store::Device>([&](const store::Device& device) {
    devices.push_back(
        roofs_of(sources.try_emplace(device.id, none).first->second, rows[device.id]));
  });
  return devices;
}

}  // namespace warpglass::analysis

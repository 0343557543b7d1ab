#include "collect/ceilings/device_list.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "collect/ceilings/meters.h"
#include "collect/drivers.h"

namespace warpglass::collect {
namespace {

using ByNumber = std::map<std::size_t, const MachineDevice*>;

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& each : lower) each = static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
  return lower;
}

// Longer numbers are parts of names, such as 4090.
bool is_meant(const DeviceList::Entry& entry, const std::string& words) {
  if (words.size() <= 2 && words.find_first_not_of("0123456789") == std::string::npos) {
    return !words.empty() && std::stoul(words) == entry.number;
  }
  return base::contains(lower_case(entry.device.name), words) ||
         lower_case(entry.device.key).starts_with(words);
}

std::string choice_of(const ByNumber& devices) {
  std::string text;
  for (const auto& [number, device] : devices) {
    text += (text.empty() ? "give " : " or ") + std::to_string(number) + " for " + device->name;
  }
  return text;
}

}  // namespace

void DeviceList::add(const MachineDevice& device) {
  std::size_t number = 0;
  for (const Entry& each : entries) {
    if (each.device.key == device.key) {
      number = each.number;
      break;
    }
    number = std::max(number, each.number + 1);
  }
  entries.push_back({number, device});
}

std::string DeviceList::key_of(const std::string& wanted) const {
  const std::string words = lower_case(base::trim(wanted));
  ByNumber all;
  ByNumber meant;
  for (const Entry& entry : entries) {
    all.emplace(entry.number, &entry.device);
    if (is_meant(entry, words)) meant.emplace(entry.number, &entry.device);
  }
  if (meant.size() == 1) return meant.begin()->second->key;
  if (!meant.empty()) {
    throw base::Error("--device '" + wanted + "' fits several devices", choice_of(meant));
  }
  std::string cause = "--device '" + wanted + "' fits no device of this machine";
  for (const std::string& failure : failures) cause += "; " + failure;
  throw base::Error(cause, all.empty() ? "none was found; `warpglass doctor` checks the drivers"
                                       : choice_of(all));
}

DeviceList list_measurable_devices() {
  DeviceList list;
  for (const auto& [api, title] : {std::pair{"cuda", "CUDA"}, std::pair{"opencl", "OpenCL"}}) {
    const MeterReply reply = ask_meter(api, {}).reply;
    for (const MachineDevice& device : reply.devices) list.add(device);
    if (reply.failure.empty()) continue;
    list.failures.push_back(std::string(title) + "'s devices cannot be listed: " + reply.failure);
  }
  return list;
}

DeviceList list_devices() {
  DeviceList list = list_measurable_devices();
  const auto add_if_new = [&](const MachineDevice& device) {
    const auto is_it = [&](const auto& each) { return each.device.key == device.key; };
    if (std::ranges::none_of(list.entries, is_it)) list.add(device);
  };
  try {
    for (const MachineDevice& device : probe_level_zero()) add_if_new(device);
  } catch (const base::Error& error) {
    list.failures.push_back(std::string("Level Zero's devices cannot be listed: ") + error.what());
  }
  try {
    for (const VulkanGpu& gpu : probe_vulkan()) add_if_new(gpu.device);
  } catch (const base::Error&) {  // NOLINT(bugprone-empty-catch): most machines need no Vulkan.
  }
  return list;
}

}  // namespace warpglass::collect

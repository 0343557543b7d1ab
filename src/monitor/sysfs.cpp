// The cards under /sys/class/drm, and what their drivers tell there.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "base/files.h"
#include "base/text.h"
#include "device/device.h"
#include "monitor/gpu_metrics.h"
#include "monitor/hwmon.h"
#include "monitor/kernel_files.h"

namespace warpglass::monitor {
namespace {

// These only scan a picture out.
constexpr std::array<std::string_view, 9> kDisplayDrivers{"ast",  "bochs-drm",          "cirrus",
                                                          "evdi", "hyperv_drm",         "mgag200",
                                                          "qxl",  "simple-framebuffer", "vkms"};

std::optional<std::uint32_t> parse_hex(std::string_view text) {
  const auto number = parse_unsigned(text.starts_with("0x") ? text.substr(2) : text, 16);
  return number ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

// The system's list of PCI devices: a line for each vendor, then an indented one for each device.
std::string listed_name(std::uint32_t vendor, std::uint32_t id) {
  for (const char* path : {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"}) {
    const std::string list = base::try_read_file(path).value_or("");
    bool is_vendors = false;
    for (const std::string_view line : base::split(list, '\n')) {
      if (line.size() < 8 || line[0] == '#') continue;
      if (line[0] != '\t') is_vendors = parse_hex(line.substr(0, 4)) == vendor;
      if (is_vendors && line[0] == '\t' && line[1] != '\t' && parse_hex(line.substr(1, 4)) == id) {
        return std::string(base::trim(line.substr(5)));
      }
    }
  }
  return {};
}

std::string name_of_card(const std::string& folder, std::string_view uevent) {
  struct Maker {
    std::uint32_t id;
    device::Vendor vendor;
    std::string_view name;
  };
  constexpr std::array<Maker, 3> kMakers{{{0x1002, device::Vendor::amd, "AMD"},
                                          {0x8086, device::Vendor::intel, "Intel"},
                                          {0x10de, device::Vendor::nvidia, "NVIDIA"}}};
  const std::string_view ids = field_of(uevent, "PCI_ID=");
  const auto vendor = parse_hex(ids.substr(0, 4));
  const auto id = parse_hex(ids.substr(std::min<std::size_t>(5, ids.size())));
  const auto* maker = std::ranges::find(kMakers, vendor.value_or(0), &Maker::id);
  if (!id || maker == kMakers.end()) return std::string(field_of(uevent, "DRIVER=")) + " GPU";

  std::string product = read_word(folder + "product_name");
  const auto revision = parse_hex(read_word(folder + "revision"));
  const auto known = device::find_by_pci_id(maker->vendor, *id, revision);
  // AMD's products share IDs, and only the revision tells them apart.
  const bool is_certain = revision || maker->vendor != device::Vendor::amd;
  if (product.empty() && known && is_certain) product = known->product;
  if (product.empty()) product = listed_name(*vendor, *id);
  if (product.empty()) {
    product = fmt::format("{} ({:04x}:{:04x})", known ? known->family->name : "GPU", *vendor, *id);
  }
  return product.starts_with(maker->name) ? product : fmt::format("{} {}", maker->name, product);
}

// The number that `text` begins with.
std::optional<double> leading_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

// amdgpu lists levels, and stars the present one: "1: 8.0GT/s, x16 *".
std::string starred_level(const std::string& path) {
  const std::string text = read_word(path);
  for (const std::string_view line : base::split(text, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || !base::contains(line, "*")) continue;
    return std::string(base::trim(line.substr(colon + 1)));
  }
  return {};
}

struct Link {
  std::optional<double> generation;
  std::optional<double> lanes;
};

Link link_of(std::string_view speed, std::string_view width) {
  const std::optional<double> lanes = leading_number(width);
  return {pcie_generation_of(leading_number(speed).value_or(0)),
          lanes > 0.0 ? lanes : std::nullopt};
}

Link link_in(const std::string& folder) {
  return link_of(read_word(folder + "current_link_speed"),
                 read_word(folder + "current_link_width"));
}

void set_link(Readings& readings, const Link& link, std::string_view problem) {
  readings.set(Metric::pcie_generation, link.generation, problem);
  readings.set(Metric::pcie_lanes, link.lanes, problem);
}

class Card {
 public:
  Card(const std::string& folder, std::string uevent)
      : folder_(folder),
        device_(folder + "device/"),
        uevent_(std::move(uevent)),
        name_(name_of_card(device_, uevent_)),
        hwmon_(device_) {}

  const std::string& uevent() const { return uevent_; }

  void read(Device& device, double seconds) {
    device.name = name_;
    device.driver = field_of(uevent_, "DRIVER=");
    if (device.driver == "nvidia") return;  // It tells only NVML.
    device.is_asleep = read_word(device_ + "power/runtime_status") == "suspended";
    if (device.is_asleep) {
      return explain_all(device, "the card is asleep, and reading it would wake it");
    }
    if (is_intel(device)) read_intel(device);
    if (hwmon_.read(device.readings, seconds)) device.sources.emplace_back("hwmon");
    if (device.driver == "amdgpu") read_amd(device);
    if (!is_intel(device)) set_link(device.readings, link_in(device_), "the card has no PCIe link");
  }

 private:
  static void set(Device& device, Metric metric, const std::string& path) {
    const FileNumber number = read_number(path);
    device.readings.set(metric, number.value, number.problem);
  }

  void read_amd(Device& device) const {
    set(device, Metric::busy, device_ + "gpu_busy_percent");
    set(device, Metric::memory_busy, device_ + "mem_busy_percent");
    set(device, Metric::memory_used, device_ + "mem_info_vram_used");
    set(device, Metric::memory_total, device_ + "mem_info_vram_total");
    if (read_gpu_metrics(read_text(device_ + "gpu_metrics").value_or(""), device)) {
      device.sources.emplace_back("gpu_metrics");
    }
    if (!device.readings.value(Metric::memory_clock)) {
      device.readings.set(Metric::memory_clock,
                          leading_number(starred_level(device_ + "pp_dpm_mclk")), {});
    }
    // Newer cards have a switch inside, so their own link is not the slot's.
    const std::string level = starred_level(device_ + "pp_dpm_pcie");
    const std::size_t width = level.find('x');
    if (width != std::string::npos) {
      set_link(device.readings, link_of(level, level.substr(width + 1)), {});
    }
  }

  void read_intel(Device& device) const {
    const bool is_xe = device.driver == "xe";
    const std::string gt = is_xe ? device_ + "tile0/gt0/freq0/" : folder_ + "gt/gt0/";
    set(device, Metric::clock, is_xe ? gt + "act_freq" : folder_ + "gt_act_freq_mhz");
    read_intel_throttles(device, gt + (is_xe ? "throttle/" : "throttle_reason_"),
                         is_xe ? "reason_" : "");
    // A discrete card shows one slow lane to a switch inside it, whose upper port has the link.
    const Link own = link_in(device_);
    if (own.generation == 1.0 && own.lanes == 1.0) {
      set_link(device.readings, link_in(device_ + "../../"),
               "the card shows only the link to a switch inside it");
    } else {
      set_link(device.readings, own, "the card has no PCIe link");
    }
  }

  static void read_intel_throttles(Device& device, const std::string& stem, const char* prefix) {
    constexpr std::array kFiles{"pl1",     "pl2",     "pl4",  "vr_tdc",
                                "thermal", "prochot", "ratl", "vr_thermalert"};
    constexpr std::array<ThrottleBits, 3> kMeanings{
        {{0x07, "power"}, {0x08, "current"}, {0xf0, "thermal"}}};
    const std::optional<double> status = read_number(stem + "status").value;
    if (!status) return;
    std::uint64_t bits = 0;
    for (std::size_t bit = 0; *status != 0 && bit < kFiles.size(); ++bit) {
      if (read_number(stem + prefix + kFiles[bit]).value == 1.0) bits |= 1U << bit;
    }
    add_throttles(device, bits, kMeanings);
    if (*status != 0 && bits == 0) device.throttled_by->emplace_back("other");
  }

  std::string folder_;
  std::string device_;
  std::string uevent_;
  std::string name_;
  Hwmon hwmon_;
};

class Sysfs : public Source {
 public:
  explicit Sysfs(const Options& options) : folder_(options.sysroot / "sys/class/drm/") {}

  void read(Sample& sample) override {
    std::map<std::string, Card> present;
    for (const std::string& name : names_in(folder_, "card")) {
      if (!parse_unsigned(name.substr(4))) continue;  // A connector.
      const std::string uevent = read_word(folder_ + name + "/device/uevent");
      const std::string_view driver = field_of(uevent, "DRIVER=");
      if (driver.empty() || std::ranges::count(kDisplayDrivers, driver) > 0) continue;
      auto known = cards_.extract(name);
      if (known && known.mapped().uevent() == uevent) present.insert(std::move(known));
      Card& card = present.try_emplace(name, folder_ + name + "/", uevent).first->second;
      const std::string slot(field_of(uevent, "PCI_SLOT_NAME="));
      card.read(device_at(sample, slot.empty() ? name : slot, "sysfs"), seconds_of(sample));
    }
    cards_ = std::move(present);
  }

 private:
  std::string folder_;
  std::map<std::string, Card> cards_;
};

}  // namespace

std::unique_ptr<Source> sysfs_source(const Options& options) {
  return std::make_unique<Sysfs>(options);
}

}  // namespace warpglass::monitor

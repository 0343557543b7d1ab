#include "device/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"

namespace warpglass::device {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kLongestName = 200;

Words words_of(std::string_view name) {
  Words words(1);
  for (const char letter : base::plain_spelling(name.substr(0, kLongestName))) {
    if (isalnum(static_cast<unsigned char>(letter)) != 0) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool says_nothing(std::string_view word) {
  constexpr auto kBrands =
      std::to_array<std::string_view>({"nvidia", "geforce", "tesla", "amd", "radeon", "instinct",
                                       "intel", "data", "center", "gpu", "graphics", "r", "tm"});
  const bool is_memory = word.starts_with("hbm") || (word.ends_with("gb") && word.size() > 2);
  return is_memory || word.starts_with("sxm") ||
         std::find(kBrands.begin(), kBrands.end(), word) != kBrands.end();
}

// The same for "NVIDIA GeForce RTX 4090", "rtx4090" and "4090".
std::string key_of(std::string_view name) {
  std::string key;
  for (const std::string& word : words_of(name)) {
    if (!says_nothing(word)) key += word;
  }
  for (const std::string_view series : {"rtx", "rx", "arc", "pro"}) {
    if (key.size() > series.size() && key.starts_with(series)) return key.substr(series.size());
  }
  return key;
}

// Also takes "9.0", "compute_90", "sm_90a" and "gfx90a:xnack+".
const Family* family_named(std::string_view name) {
  std::string key = key_of(name.substr(0, name.find(':')));
  if (key.starts_with("compute")) key.replace(0, std::string_view("compute").size(), "sm");
  if (base::contains(name, ".") && !key.starts_with("sm")) key.insert(0, "sm");
  if (key.starts_with("sm") && (key.ends_with('a') || key.ends_with('f'))) key.pop_back();
  for (const Family& family : families()) {
    if (key_of(family.name) == key) return &family;
  }
  return nullptr;
}

Device device_of(const Product& product) {
  return {find_family(product.family), std::string(product.name), product.units};
}

std::vector<Product> products_named(std::string_view name) {
  std::vector<Product> found;
  const auto look_for = [&](const std::string& key) {
    std::copy_if(products().begin(), products().end(), std::back_inserter(found),
                 [&](const Product& product) { return key_of(product.name) == key; });
  };
  const std::string key = key_of(name);
  look_for(key);
  // Most cards have the same cores on either kind of board, and laptops' names end in M.
  if (found.empty() && key.ends_with("pcie")) look_for(key.substr(0, key.size() - 4));
  if (found.empty()) look_for(key + "m");
  return found;
}

std::optional<std::uint32_t> pci_number(const std::string& word) {
  const bool has_prefix = word.starts_with("0x");
  const auto number = base::parse_amount(has_prefix ? word : "0x" + word);
  if (!number || *number > UINT16_MAX || (!has_prefix && word.size() != 4)) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

// "56A0", "0x56a0", "8086:56a0", or a driver's "Intel(R) Graphics [0x56a0]".
std::optional<Device> by_pci_id(std::string_view name) {
  Words words = words_of(name);
  std::erase_if(words, says_nothing);
  if (words.empty() || words.size() > 2) return std::nullopt;
  const auto vendor = pci_number(words.front());
  const auto id = pci_number(words.back());
  if (!vendor || !id) return std::nullopt;
  return find_by_pci_id(
      words.size() == 2 ? std::optional(static_cast<Vendor>(*vendor)) : std::nullopt, *id);
}

Words nearest_names(std::string_view name) {
  constexpr std::size_t kMost = 5;
  const std::string typed = key_of(name);
  std::vector<std::pair<std::size_t, std::string_view>> ranked;
  const auto rank = [&](std::string_view known, std::string_view title) {
    const std::string key = key_of(known);
    const bool is_part = base::contains(key, typed) || base::contains(key_of(title), typed);
    const std::size_t edits = is_part ? 0 : base::edits_between(typed, key);
    // Among equals, those that begin alike.
    const auto rest = std::mismatch(typed.begin(), typed.end(), key.begin(), key.end()).first;
    if (2 * edits <= typed.size())
      ranked.emplace_back(edits * kLongestName + (typed.end() - rest), known);
  };
  if (typed.empty()) return {};
  for (const Family& family : families()) rank(family.name, family.title);
  for (const Product& product : products()) rank(product.name, "");
  std::sort(ranked.begin(), ranked.end());
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  Words names;
  for (const auto& [distance, known] : ranked) {
    if (names.size() < kMost) names.emplace_back(known);
  }
  return names;
}

base::Error ambiguity(std::string_view name, const std::vector<Product>& found) {
  Words choices;
  for (const Product& product : found) {
    choices.push_back(fmt::format("0x{} ({}, {} {}s)", product.pci_ids.substr(0, 4), product.family,
                                  product.units,
                                  facts_of(find_family(product.family)->vendor).unit));
  }
  return base::Error(fmt::format("several devices are named '{}'", name),
                     "give a family with --units, or a PCI ID such as " + base::list_of(choices));
}

}  // namespace

std::string Device::name() const {
  const std::string_view vendor = facts_of(family->vendor).name;
  if (product.starts_with(vendor)) return product;
  return fmt::format("{} {}", vendor, product.empty() ? family->name : std::string_view(product));
}

Device device_of(const Family& family) {
  return {&family, "", family.usual_units, true};
}

std::optional<Device> find_by_pci_id(std::optional<Vendor> vendor, std::uint32_t id,
                                     std::optional<std::uint32_t> revision) {
  const std::string wanted = fmt::format("{:04X}", id);
  const std::string exact = revision ? fmt::format("{}/{:02X}", wanted, *revision) : wanted;
  std::optional<Device> sibling;
  for (const Product& product : products()) {
    for (const std::string_view known : base::split(product.pci_ids, ' ')) {
      if (!known.starts_with(wanted)) continue;
      Device device = device_of(product);
      if (vendor && *vendor != device.family->vendor) continue;
      if (known == wanted || known == exact) return device;
      if (!sibling) sibling = Device{device.family, "", device.units, true};
    }
  }
  return sibling;
}

std::optional<Device> find_product(std::string_view name) {
  const std::vector<Product> found = products_named(name);
  return found.size() == 1 ? std::optional(device_of(found.front())) : std::nullopt;
}

Device find_device(std::string_view name) {
  if (const Family* family = family_named(name)) return device_of(*family);
  const std::vector<Product> found = products_named(name);
  if (found.size() > 1) throw ambiguity(name, found);
  if (!found.empty()) return device_of(found.front());
  if (const std::optional<Device> device = by_pci_id(name)) return *device;
  const Words nearest = nearest_names(name);
  throw base::Error(fmt::format("there is no device named '{}'", name),
                    (nearest.empty() ? "" : "did you mean " + base::list_of(nearest) + "? ") +
                        "`warpglass occupancy --list` shows them all; for another product, give "
                        "its family (and, to `occupancy`, --units)");
}

}  // namespace warpglass::device

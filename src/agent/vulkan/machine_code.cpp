#include "agent/vulkan/machine_code.h"

#include <unistd.h>

#include <charconv>

#include "base/environment.h"
#include "base/files.h"
#include "wire/archive.h"
#include "wire/driver_listing.h"

namespace warpglass::agent::vulkan {
namespace {

// Empty where no listings are wanted.
std::string listings_folder() {
  return base::environment(wire::kListingsVariable).value_or("");
}

std::string text_of(const VkPipelineExecutableStatisticKHR& statistic) {
  switch (statistic.format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
      return statistic.value.b32 != VK_FALSE ? "true" : "false";
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
      return std::to_string(statistic.value.i64);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR:
      // NVIDIA's driver leaves other bits above this one.
      return std::to_string(std::string_view(statistic.name) == "Local Memory Size"
                                ? statistic.value.u64 & UINT32_MAX
                                : statistic.value.u64);
    default:
      std::array<char, 32> digits{};
      return {digits.data(), std::to_chars(digits.begin(), digits.end(), statistic.value.f64).ptr};
  }
}

template <typename Item>
std::vector<Item> list(auto get, VkDevice device, const auto& info, VkStructureType type) {
  std::uint32_t count = 0;
  if (get(device, &info, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<Item> items(count, Item{type});
  items.resize(get(device, &info, &count, items.data()) == VK_SUCCESS ? count : 0);
  return items;
}

// All its forms that are text, such as the compiler's own code and the assembly.
std::string listing_of(const Device& device, const VkPipelineExecutableInfoKHR& executable) {
  const auto get = device.next.vkGetPipelineExecutableInternalRepresentationsKHR;
  auto forms = list<VkPipelineExecutableInternalRepresentationKHR>(
      get, device.handle, executable,
      VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR);
  std::deque<std::string> texts;
  for (auto& form : forms) form.pData = texts.emplace_back(form.dataSize, '\0').data();
  auto count = static_cast<std::uint32_t>(forms.size());
  if (count == 0 || get(device.handle, &executable, &count, forms.data()) != VK_SUCCESS) return {};
  std::string listing;
  for (std::size_t i = 0; i < forms.size(); ++i) {
    if (forms[i].isText == VK_FALSE) continue;
    std::erase(texts[i], '\0');
    listing += std::string("== ") + forms[i].name + "\n" + texts[i] + "\n";
  }
  return listing;
}

void save_listing(const Shader& shader, std::string text) try {
  static std::atomic<std::uint32_t> saved{0};
  base::write_file(listings_folder() + "/" + std::to_string(getpid()) + "-" +
                       std::to_string(++saved) + wire::kListingExtension,
                   wire::encode(wire::DriverListing{shader.name, shader.hash, std::move(text)}));
} catch (const base::Error& error) {
  record_notice(std::string("--dump-isa leaves out the driver's code: ") + error.what(),
                error.remedy());
}

}  // namespace

VkPipelineCreateFlags machine_code_flags(const Device& device) {
  if (!device.abilities.has_statistics) return 0;
  const VkFlags listings = VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
  return VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | (listings_folder().empty() ? 0 : listings);
}

void record_machine_code(Device& device, VkPipeline pipeline,
                         std::span<const Pipeline::Member> members) {
  const Driver& next = device.next;
  const auto executables = list<VkPipelineExecutablePropertiesKHR>(
      next.vkGetPipelineExecutablePropertiesKHR, device.handle,
      VkPipelineInfoKHR{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline},
      VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR);
  std::map<const Shader*, std::string> listings;
  for (std::uint32_t index = 0; index < executables.size(); ++index) {
    const VkPipelineExecutableInfoKHR which{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                            pipeline, index};
    const auto statistics = list<VkPipelineExecutableStatisticKHR>(
        next.vkGetPipelineExecutableStatisticsKHR, device.handle, which,
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR);
    const std::string listing = listings_folder().empty() ? "" : listing_of(device, which);
    for (const Pipeline::Member& member : members) {
      if ((executables[index].stages >> static_cast<int>(member.stage) & 1) == 0) continue;
      for (const VkPipelineExecutableStatisticKHR& each : statistics) {
        write(wire::StatisticRecord{member.shader->id(), name_id(executables[index].name),
                                    name_id(each.name), name_id(each.description),
                                    name_id(text_of(each))});
      }
      if (!listing.empty() && !member.shader->is_refused)
        listings[member.shader] += std::string("= ") + executables[index].name + "\n" + listing;
    }
  }
  for (auto& [shader, text] : listings) save_listing(*shader, std::move(text));
}

}  // namespace warpglass::agent::vulkan

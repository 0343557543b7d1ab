#include "isa/sass/attributes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "isa/sass/elf_file.h"

namespace warpglass::sass {
namespace {

std::vector<OffsetWord> every(std::size_t step, std::size_t first, std::size_t size) {
  std::vector<OffsetWord> offsets;
  for (std::size_t index = first; index < size; index += step) offsets.push_back({index});
  return offsets;
}

// Each jump is its own offset, a reserved word, the number of targets, and their offsets.
std::vector<OffsetWord> jump_words(const std::vector<std::uint32_t>& words) {
  std::vector<OffsetWord> offsets;
  for (std::size_t index = 0; index + 2 < words.size();) {
    offsets.push_back({index});
    const std::size_t end = std::min(words.size(), index + 3 + words[index + 2]);
    for (index += 3; index < end; ++index) offsets.push_back({index, true});
  }
  return offsets;
}

}  // namespace

std::vector<Attribute> parse_attributes(std::string_view section) {
  const std::vector<std::uint32_t> words = items_of<std::uint32_t>(section);
  std::vector<Attribute> attributes;
  for (auto next = words.begin(); next != words.end();) {
    const std::uint32_t head = *next++;
    Attribute& attribute = attributes.emplace_back();
    attribute.format = static_cast<Attribute::Format>(head & 0xff);
    attribute.id = static_cast<AttributeId>(head >> 8 & 0xff);
    const auto value = static_cast<std::uint16_t>(head >> 16);
    if (attribute.format != Attribute::Format::words) {
      attribute.value = value;
      continue;
    }
    if (value % 4 != 0 || value / 4 > words.end() - next) {
      throw damaged("a launch attribute is cut short");
    }
    attribute.words.assign(next, next + value / 4);
    next += value / 4;
  }
  return attributes;
}

std::string encode_attributes(const std::vector<Attribute>& attributes) {
  std::vector<std::uint32_t> words;
  for (const Attribute& attribute : attributes) {
    if (attribute.words.size() * 4 > 0xffff)
      throw base::Error("a launch attribute of its twin would be too long");
    const auto value = static_cast<std::uint32_t>(attribute.format == Attribute::Format::words
                                                      ? attribute.words.size() * 4
                                                      : attribute.value);
    words.push_back(static_cast<std::uint32_t>(attribute.format) |
                    static_cast<std::uint32_t>(attribute.id) << 8 | value << 16);
    words.insert(words.end(), attribute.words.begin(), attribute.words.end());
  }
  return bytes_of(words);
}

bool is_about_function(const Attribute& attribute) {
  using enum AttributeId;
  const AttributeId id = attribute.id;
  return attribute.words.size() == 2 &&
         (id == registers || id == frame_size || id == least_stack_size || id == most_stack_size);
}

std::vector<OffsetWord> instruction_offset_words(const Attribute& attribute) {
  if (attribute.format != Attribute::Format::words) return {};
  const std::size_t size = attribute.words.size();
  switch (attribute.id) {
    case AttributeId::exit_offsets:
    case AttributeId::group_id_read_offsets:
    case AttributeId::cooperative_offsets:
    case AttributeId::warp_wide_offsets:
    case AttributeId::cached_load_offsets:
    case AttributeId::system_atomic_offsets:
    case AttributeId::emulated_half_atomic_offsets:
    case AttributeId::driver_call_offsets:
    case AttributeId::system_fence_offsets:
    case AttributeId::canary_trap_offsets:
    case AttributeId::cluster_store_offsets:
      return every(1, 0, size);
    case AttributeId::half_atomic_offsets:
    case AttributeId::unused_load_bytes:
      return every(2, 0, size);
    case AttributeId::annotations:
      return every(2, 1, size);
    case AttributeId::mbarrier_offsets:
      return every(4, 0, size);
    case AttributeId::indirect_targets:
      return jump_words(attribute.words);
    case AttributeId::max_threads:
    case AttributeId::argument_bank:
    case AttributeId::externals:
    case AttributeId::required_threads:
    case AttributeId::argument:
    case AttributeId::call_stack_size:
    case AttributeId::cooperative_masks:
    case AttributeId::workarounds:
    case AttributeId::entry_fragments:
    case AttributeId::api_version:
    case AttributeId::large_argument:
    case AttributeId::cluster_size:
    case AttributeId::largest_cluster:
    case AttributeId::reserved_shared_bytes:
      return {};
    default:
      throw base::Error(
          fmt::format("the kernel has launch attribute {:#x}, which we cannot rewrite",
                      static_cast<int>(attribute.id)));
  }
}

}  // namespace warpglass::sass

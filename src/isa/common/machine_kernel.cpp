#include "isa/machine_kernel.h"

#include <charconv>

#include "base/spelling.h"

namespace warpglass::isa {

std::optional<Comparison::Relation> relation_named(std::string_view name, bool is_swapped) {
  using enum Comparison::Relation;
  const std::string plain = base::plain_spelling(name);
  if (plain == "eq" || plain == "ne" || plain == "lg") return equal;
  if (plain == "lt" || plain == "ge") return is_swapped ? greater : less;
  if (plain == "gt" || plain == "le") return is_swapped ? less : greater;
  return std::nullopt;
}

std::optional<std::int32_t> constant_in(std::string_view operand) {
  const bool is_negative = operand.starts_with('-');
  operand.remove_prefix(is_negative ? 1 : 0);
  const bool is_hexadecimal = operand.starts_with("0x");
  operand.remove_prefix(is_hexadecimal ? 2 : 0);
  std::uint32_t value = 0;
  const char* end = operand.data() + operand.size();
  const auto read = std::from_chars(operand.data(), end, value, is_hexadecimal ? 16 : 10);
  if (read.ec != std::errc() || read.ptr != end) return std::nullopt;
  return static_cast<std::int32_t>(is_negative ? 0 - value : value);
}

std::string_view name_of(Category category) {
  constexpr std::array<std::string_view, kCategories> kNames{
      "alu",          "transcendental", "matrix",  "texture", "interpolation", "global_read",
      "global_write", "shared",         "scratch", "scalar",  "control"};
  return kNames.at(static_cast<std::size_t>(category));
}

}  // namespace warpglass::isa

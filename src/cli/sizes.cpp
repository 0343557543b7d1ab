#include "cli/sizes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.h"
#include "base/text.h"

namespace warpglass::cli {
namespace {

// The x of 0x100 parts nothing.
std::string with_commas(const std::string& text) {
  std::string plain = base::plain_spelling(text);
  constexpr std::string_view kTimes = "\u00d7";
  for (std::size_t at = 0; (at = plain.find(kTimes)) != std::string::npos;) {
    plain.replace(at, kTimes.size(), 1, ',');
  }
  if (plain.size() > 1 && ((plain.front() == '(' && plain.back() == ')') ||
                           (plain.front() == '[' && plain.back() == ']'))) {
    plain = plain.substr(1, plain.size() - 2);
  }
  std::size_t start = 0;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const bool is_prefix = base::trim(std::string_view(plain).substr(start, i - start)) == "0";
    if (plain[i] == '*' || (plain[i] == 'x' && !is_prefix)) plain[i] = ',';
    if (plain[i] == ',') start = i + 1;
  }
  return plain;
}

}  // namespace

std::uint64_t amount_of(const char* option, const std::string& text) {
  if (const auto amount = base::parse_amount(text)) return *amount;
  throw base::Error(fmt::format("{} takes a whole number, and '{}' is none", option, text),
                    "write it as 256, 48K or 0x100");
}

std::uint64_t positive_amount_of(const char* option, const std::string& text) {
  const std::uint64_t amount = amount_of(option, text);
  if (amount > 0 && amount <= INT32_MAX) return amount;
  throw base::Error(fmt::format("{} cannot be {}", option, text), "leave it out for the usual one");
}

std::vector<std::uint64_t> sizes_of(const char* option, const std::string& text) {
  const std::string listed = with_commas(text);
  std::vector<std::uint64_t> sizes;
  for (const std::string_view word : base::split(listed, ',')) {
    const std::string_view digits = base::trim(word);
    const auto size = base::parse_amount(digits);
    // The commas of 1,048,576 set off thousands.
    const bool is_padded = digits.starts_with('0') && !digits.starts_with("0x");
    if (!size || *size == 0 || is_padded || sizes.size() == device::Extent().size()) {
      throw base::Error(
          fmt::format("{} takes one to three sizes above 0, and not '{}'", option, text),
          "write it as 256, 16x16 or 8,8,4, with no commas for thousands");
    }
    sizes.push_back(*size);
  }
  return sizes;
}

device::Extent extent_of(const char* option, const std::string& text) {
  device::Extent extent{1, 1, 1};
  std::ranges::copy(sizes_of(option, text), extent.begin());
  return extent;
}

}  // namespace warpglass::cli

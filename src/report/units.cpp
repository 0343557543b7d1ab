#include "report/units.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>

namespace warpglass::report {
namespace {

std::string three_digits(double value) {
  return format_fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

// Each unit is a thousand of the one before. The first is for whole numbers.
std::string scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return (unit == units.begin() ? format_fixed(value, 0) : three_digits(value)) + " " + *unit;
}

}  // namespace

// Several times faster than fmt, which matters for a timeline.
std::string format_fixed(double real, int decimals) {
  std::array<char, 400> text;  // The largest double has 309 digits.
  return {text.data(),
          std::to_chars(text.begin(), text.end(), real, std::chars_format::fixed, decimals).ptr};
}

std::string format_time(std::int64_t nanoseconds) {
  return scaled(static_cast<double>(nanoseconds), {"ns", "us", "ms", "s"});
}

std::string format_bytes(std::uint64_t bytes) {
  return scaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string format_amount(std::uint64_t amount) {
  if (amount < 1'000'000) return format_exact(amount);
  return scaled(static_cast<double>(amount), {"", "k", "M", "G", "T", "P"});
}

std::string format_exact(std::uint64_t amount) {
  std::string digits = std::to_string(amount);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string format_real(double real) {
  const double size = std::abs(real);
  if (size < 0.1 || size >= 1e18) return fmt::format("{:.3g}", real);
  const std::string sign = real < 0 ? "-" : "";
  if (size < 999.5) return sign + three_digits(size);
  return sign + format_amount(static_cast<std::uint64_t>(std::llround(size)));
}

std::string format_share(double fraction) {
  if (fraction > 0 && fraction <= 0.005) return "<1%";
  if (fraction < 1 && fraction >= 0.995) return ">99%";
  return fmt::format("{:.0f}%", fraction * 100);
}

std::string format_rate(double gigabytes_per_second) {
  if (gigabytes_per_second < 0.1) return fmt::format("{:.2g} GB/s", gigabytes_per_second);
  return three_digits(gigabytes_per_second) + " GB/s";
}

std::string format_hash(std::uint64_t hash) {
  return fmt::format("{:016x}", hash);
}

double fraction_of(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string format_count(std::uint64_t amount, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_exact(amount), amount == 1 ? one : many);
}

}  // namespace warpglass::report

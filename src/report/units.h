// Figures for people: three significant digits and a decimal prefix.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass::report {

std::string format_time(std::int64_t nanoseconds);    // "1.23 ms"
std::string format_bytes(std::uint64_t bytes);        // "16.8 MB"
std::string format_amount(std::uint64_t amount);      // "999,999", then "16.8 M"
std::string format_exact(std::uint64_t amount);       // "16,777,216"
std::string format_real(double real);                 // "0.0125", "4.00", "1,235"
std::string format_fixed(double real, int decimals);  // "1.2300"
std::string format_share(double fraction);            // "62%"; only none is 0%, and only all 100%.
std::string format_rate(double gigabytes_per_second);
std::string format_hash(std::uint64_t hash);  // As filters take it.

// The quotient of two figures; 0 where the whole is.
double fraction_of(std::int64_t part, std::int64_t whole);
// "1 launch", "2 launches".
std::string format_count(std::uint64_t amount, std::string_view one, std::string_view many);

}  // namespace warpglass::report

// For --dump-isa: a driver's own text of a kernel's code, which an agent leaves in a file.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>

namespace warpglass::wire {

// The folder for those files. Empty where none are wanted.
inline constexpr const char* kListingsVariable = "WARPGLASS_LISTINGS";
inline constexpr const char* kListingExtension = ".listing";

struct DriverListing {
  std::string kernel;
  std::uint64_t code_hash = 0;
  std::string text;

  static auto fields(auto& self) { return std::tie(self.kernel, self.code_hash, self.text); }
};

}  // namespace warpglass::wire

// Calls into Level Zero's loader, which is found at run time.
#pragma once

#include <fmt/core.h>
#include <level_zero/zes_api.h>
#include <level_zero/zet_api.h>

#include <vector>

#include "monitor/vendor_library.h"

// Has the compiler check a call against the function's declaration.
#define WARPGLASS_ZE(library, function) (library).bind<decltype(function)>(#function)

namespace warpglass::monitor::ze {

inline constexpr const char* kLibraryVariable = "WARPGLASS_LEVEL_ZERO_LIBRARY";

class Library : public VendorLibrary {
 public:
  explicit Library(const Options& options)
      : VendorLibrary("libze_loader.so.1", kLibraryVariable, options) {}

  template <typename Function>
  auto bind(const char* name) const {
    return [function = find<Function>(name)](auto... arguments) {
      return function == nullptr ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : function(arguments...);
    };
  }
};

inline std::string describe(ze_result_t result) {
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) return "Level Zero does not offer it here";
  if (result == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS) return "Level Zero tells it only to root";
  if (result == ZE_RESULT_ERROR_DEVICE_LOST) return "Level Zero has lost the card";
  if (result == ZE_RESULT_ERROR_UNINITIALIZED) return "Level Zero found no driver for the card";
  return fmt::format("Level Zero failed with error {:#x}", static_cast<unsigned>(result));
}

// For a function that is asked for a count, and then for that many items. Empty if it fails.
template <typename Item>
std::vector<Item> list(const auto& function, auto... owner) {
  std::uint32_t count = 0;
  if (function(owner..., &count, static_cast<Item*>(nullptr)) != ZE_RESULT_SUCCESS) return {};
  std::vector<Item> items(count);
  if (count > 0 && function(owner..., &count, items.data()) != ZE_RESULT_SUCCESS) return {};
  if (count < items.size()) items.resize(count);
  return items;
}

}  // namespace warpglass::monitor::ze

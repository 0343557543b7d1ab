// What the mocks of vendors' libraries share.
#pragma once

#include <cstdlib>
#include <string_view>

inline bool has_fault(std::string_view fault) {
  const char* chosen = std::getenv("MOCK_FAULT");
  return chosen != nullptr && fault == chosen;
}

#define SUCCEEDS(name) \
  int name() {         \
    return 0;          \
  }

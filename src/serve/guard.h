// Who may ask. Other users of the machine lack the token, and other sites in the user's browser
// also have the wrong Host or Origin.
#pragma once

#include <filesystem>

#include "serve/http.h"

namespace warpglass::serve {

// 128 random bits, as hexadecimal digits. Throws base::Error.
std::string random_token();
// The one in `file`, which is made if it is missing. Throws base::Error.
std::string kept_token(const std::filesystem::path& file);

struct Guard {
  std::string token;
  std::vector<std::string> host_names;  // Beside those of loopback.
  bool takes_any_address = false;       // As a Host. No other site's name can pose as one.

  // Empty if the request may go on.
  std::optional<Response> objection_to(const Request& request) const;
};

}  // namespace warpglass::serve

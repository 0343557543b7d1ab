#include "serve/guard.h"

#include <arpa/inet.h>
#include <sys/random.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/privacy.h"
#include "base/text.h"

namespace warpglass::serve {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kShortestToken = 16;
constexpr std::size_t kLongestToken = 256;

std::string in_lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

// Any port will do, as a tunnel may have another than ours.
std::string without_port(const std::string& host) {
  const std::size_t last = host.find_last_not_of("0123456789");
  return last != std::string::npos && host[last] == ':' ? host.substr(0, last) : host;
}

bool is_address(const std::string& name) {
  in6_addr parsed{};
  if (!name.starts_with('[') || !name.ends_with(']'))
    return inet_pton(AF_INET, name.c_str(), &parsed) == 1;
  return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &parsed) == 1;
}

// Its time does not tell how much of a guess was right.
bool is_same_secret(std::string_view guess, std::string_view secret) {
  if (guess.size() != secret.size()) return false;
  volatile int difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) difference = difference | (guess[i] ^ secret[i]);
  return difference == 0;
}

// Never a cookie, which a browser would also send to other users' ports.
std::string token_in(const Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.header("authorization");
  return in_lower_case(header).starts_with(kScheme) ? header.substr(kScheme.size())
                                                    : request.parameter("token");
}

}  // namespace

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw base::system_error("cannot make a token");
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string token;
  for (const unsigned char byte : bytes) token += {kDigits[byte >> 4], kDigits[byte & 15]};
  return token;
}

std::string kept_token(const fs::path& file) {
  std::error_code ignored;
  if (!fs::exists(file, ignored)) base::write_file(file, random_token() + '\n');
  const fs::file_status status = fs::status(file, ignored);
  if (!fs::is_regular_file(status)) throw base::Error(file.string() + " is no file of a token");
  const fs::perms open = fs::perms::others_read | fs::perms::others_write;
  if ((status.permissions() & open) != fs::perms::none) {
    throw base::Error("every user may read or change " + file.string(),
                      "remove it, and a private one with a new token is made");
  }
  if (const std::optional<std::string> flaw = base::why_untrusted(file)) {
    throw base::Error(file.string() + " " + *flaw, "name a file that only you can change");
  }
  std::string token(base::trim(base::read_file(file)));
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (token.size() < kShortestToken || token.size() > kLongestToken ||
      !std::ranges::all_of(token, is_plain)) {
    throw base::Error(file.string() + " holds no token of 16 to 256 letters, digits, - and _",
                      "name a file that does not exist, and a token is written to it");
  }
  return token;
}

std::optional<Response> Guard::objection_to(const Request& request) const {
  const std::string host = in_lower_case(request.header("host"));
  const std::string name = without_port(host);
  const bool is_ours = name == "localhost" || name == "127.0.0.1" || name == "[::1]" ||
                       (takes_any_address && is_address(name)) ||
                       std::ranges::count(host_names, name, in_lower_case) > 0;
  if (!is_ours || request.headers.count("host") != 1) {
    return refusal(Status::forbidden,
                   "this server does not answer to that Host; --host-name adds a name");
  }
  for (auto [origin, end] = request.headers.equal_range("origin"); origin != end; ++origin) {
    const std::string site = in_lower_case(origin->second);
    if (site != "http://" + host && site != "https://" + host)
      return refusal(Status::forbidden, "pages of another Origin may not ask this server");
  }
  if (is_same_secret(token_in(request), token)) return std::nullopt;
  Response response =
      refusal(Status::unauthorized,
              "the token is missing or wrong; open the address that `warpglass serve` printed");
  response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

}  // namespace warpglass::serve

// What the program shares with libwarpglass_http.so, which reads requests and writes responses.
// That library brings in OpenSSL, so only `warpglass serve` loads it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/descriptor.h"

namespace warpglass::serve {

enum class Status : short {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  wrong_method = 405,
  no_length = 411,
  too_large = 413,
  refused_input = 422,
  failed = 500,
  unavailable = 503,
};

// One client, for one request.
class Connection {
 public:
  virtual ~Connection() = default;

  // Both give -1 once the client has stalled, gone, or sent more than it may.
  virtual ssize_t read(char* bytes, std::size_t size) = 0;
  virtual ssize_t write(const char* bytes, std::size_t size) = 0;
  // The client has shown the token, and may send this many more bytes.
  virtual void admit(std::size_t body_size) = 0;
  virtual bool is_gone() const = 0;
};

// Its body is still in the connection.
struct Request {
  using Fields = std::multimap<std::string, std::string, std::less<>>;

  std::string method;
  std::string path;
  Fields parameters;
  Fields headers;  // Their names are in lower case.
  Connection* connection = nullptr;

  std::string parameter(std::string_view name) const { return first(parameters, name); }
  std::string header(std::string_view name) const { return first(headers, name); }

 private:
  static std::string first(const Fields& fields, std::string_view name) {
    const auto found = fields.lower_bound(name);
    return found != fields.end() && found->first == name ? found->second : "";
  }
};

inline constexpr const char* kPlainText = "text/plain; charset=utf-8";
inline constexpr const char* kJson = "application/json";
inline constexpr const char* kHtml = "text/html; charset=utf-8";

struct Response {
  Status status = Status::ok;
  std::string type = kPlainText;
  std::string body;
  base::Descriptor file;  // In place of `body`, so that a slow reader holds no memory.
  std::vector<std::pair<std::string, std::string>> headers;
};

inline Response refusal(Status status, const std::string& cause) {
  return {status, kPlainText, cause + '\n'};
}

using Answer = std::function<Response(const Request&)>;

// Reads one request, and writes its answer.
using Exchange = void (*)(Connection&, const Answer&);
inline constexpr const char* kExchangeSymbol = "warpglass_exchange";

}  // namespace warpglass::serve

// cpp-httplib speaks HTTP, but on our connections. Its own server bounds neither a request's head
// nor its time, and a few idle clients take all its threads.

#include <httplib.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "serve/http.h"

namespace warpglass::serve {
namespace {

// Versions of the library differ in which of these they ask for, so none says `override`.
// NOLINTBEGIN(modernize-use-override, readability-convert-member-functions-to-static)
class Stream : public httplib::Stream {
 public:
  explicit Stream(Connection& connection) : connection_(connection) {}

  ssize_t read(char* bytes, std::size_t size) { return connection_.read(bytes, size); }
  ssize_t write(const char* bytes, std::size_t size) { return connection_.write(bytes, size); }
  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*address*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*address*/, int& /*port*/) const {}
  socket_t socket() const { return INVALID_SOCKET; }

 private:
  Connection& connection_;
};
// NOLINTEND(modernize-use-override, readability-convert-member-functions-to-static)

Request request_of(const httplib::Request& theirs, Connection& connection) {
  Request request{theirs.method, theirs.path, {theirs.params.begin(), theirs.params.end()}};
  for (const auto& [name, value] : theirs.headers) {
    std::string plain = name;
    std::ranges::transform(name, plain.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    request.headers.emplace(plain, value);
  }
  request.connection = &connection;
  return request;
}

// The file is `response`'s, which must outlive the writing.
// NOLINTBEGIN(readability-redundant-string-cstr): older versions of the library take no strings.
void fill(httplib::Response& theirs, const Response& response) {
  theirs.status = static_cast<int>(response.status);
  for (const auto& [name, value] : response.headers) theirs.set_header(name.c_str(), value);
  struct stat file {};
  if (!response.file || fstat(response.file.get(), &file) != 0 || file.st_size == 0) {
    theirs.set_content(response.body, response.type.c_str());
    return;
  }
  theirs.set_content_provider(
      file.st_size, response.type.c_str(),
      [&response](std::size_t offset, std::size_t /*left*/, httplib::DataSink& sink) {
        std::array<char, 65536> piece{};
        const ssize_t size =
            pread(response.file.get(), piece.data(), piece.size(), static_cast<off_t>(offset));
        return size > 0 && sink.write(piece.data(), size);
      });
}
// NOLINTEND(readability-redundant-string-cstr)

class Speaker : public httplib::Server {
 public:
  void exchange(Connection& connection, const Answer& answer) {
    svr_sock_ = 0;  // Without a socket, it would think that it has been stopped.
    Response response;
    set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& theirs) {
      response = answer(request_of(request, connection));
      fill(theirs, response);
      return HandlerResponse::Handled;
    });
    Stream stream(connection);
    bool is_closed = false;
    // Its Brotli takes seconds for a page, and nothing here is worth asking for in parts.
    process_request(stream, true, is_closed, [](httplib::Request& request) {
      request.headers.erase("Accept-Encoding");
      request.ranges.clear();
    });
  }
};

}  // namespace

extern "C" [[gnu::visibility("default")]] void warpglass_exchange(Connection& connection,
                                                                  const Answer& answer) {
  Speaker().exchange(connection, answer);
}

}  // namespace warpglass::serve

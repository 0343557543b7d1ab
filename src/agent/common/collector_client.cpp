#include "agent/common/collector_client.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <thread>
#include <utility>

#include "agent/common/errno_keeper.h"
#include "base/descriptor.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/privacy.h"
#include "wire/archive.h"
#include "wire/environment.h"

namespace warpglass::agent {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr double kLongestTimeoutSeconds = 1e6;  // Fits poll()'s milliseconds.

base::Error collector_gone() {
  return base::system_error("the warpglass process that instruments kernels cannot be reached");
}

// One request's connection. Every step throws base::Error once the deadline has passed.
class Connection {
 public:
  Connection(const std::string& path, milliseconds timeout)
      : deadline_(Clock::now() + timeout),
        socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    if (!socket_) throw collector_gone();
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.size() >= sizeof address.sun_path) {
      throw base::Error("the path of the collector's socket is too long", "set TMPDIR=/tmp");
    }
    path.copy(address.sun_path, path.size());
    while (connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      if (errno != EAGAIN && errno != EINTR) throw collector_gone();
      // A full backlog cannot be polled for.
      std::this_thread::sleep_for(std::min(time_left(), milliseconds(5)));
    }
    if (base::is_foreign_peer(socket_.get())) {
      throw base::Error("the collector's socket belongs to another user",
                        "run Warpglass as the same user as the program");
    }
  }

  void send_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t size = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (size < 0) {
        wait_to_retry(POLLOUT);
      } else {
        bytes.remove_prefix(static_cast<std::size_t>(size));
      }
    }
    shutdown(socket_.get(), SHUT_WR);
  }

  std::string receive_all() const {
    std::string bytes;
    std::string buffer(65536, '\0');
    while (const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0)) {
      if (size < 0) {
        wait_to_retry(POLLIN);
      } else {
        bytes.append(buffer.data(), static_cast<std::size_t>(size));
      }
    }
    if (bytes.empty()) throw base::Error("the process that instruments it ended without an answer");
    return bytes;
  }

 private:
  milliseconds time_left() const {
    const auto left = std::chrono::ceil<milliseconds>(deadline_ - Clock::now());
    if (left.count() > 0) return left;
    throw base::Error("instrumenting it took too long",
                      std::string("set ") + wire::kTwinTimeoutVariable + " to more seconds");
  }

  void wait_to_retry(short event) const {
    if (errno != EAGAIN && errno != EINTR) throw collector_gone();
    pollfd waiting{.fd = socket_.get(), .events = event};
    poll(&waiting, 1, static_cast<int>(time_left().count()));
  }

  Clock::time_point deadline_;
  base::Descriptor socket_;
};

void check_layout(const wire::CounterLayout& layout) {
  bool fits =
      layout.bytes() != 0 && (layout.slots.empty() || layout.slots.size() == layout.counters);
  for (std::uint32_t counter = 0; fits && counter < layout.counters; ++counter) {
    fits = layout.slot(counter).word < layout.stride;
  }
  if (!fits) throw base::Error("its counters do not fit their buffer");
}

}  // namespace

std::optional<milliseconds> duration_from_environment(const char* variable) {
  const std::string text = base::environment(variable).value_or("");
  const char* end = text.data() + text.size();
  double seconds = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, seconds);
  const bool valid = error == std::errc() && stop == end && seconds >= 0;
  if (!valid) return std::nullopt;
  return milliseconds(static_cast<std::int64_t>(std::min(seconds, kLongestTimeoutSeconds) * 1000));
}

CollectorClient::CollectorClient(std::string socket_path, milliseconds timeout)
    : socket_path_(std::move(socket_path)), timeout_(timeout) {}

std::optional<CollectorClient> CollectorClient::from_environment(const char* socket_variable) {
  auto path = base::environment(socket_variable);
  if (!path) return std::nullopt;
  const auto timeout = duration_from_environment(wire::kTwinTimeoutVariable);
  return CollectorClient(std::move(*path), timeout.value_or(kDefaultTimeout));
}

wire::TwinReply CollectorClient::ask(const wire::TwinRequest& request) const {
  const ErrnoKeeper keeper;
  try {
    const Connection connection(socket_path_, timeout_);
    connection.send_all(wire::encode(request));
    auto reply = wire::decode<wire::TwinReply>(connection.receive_all());
    if (reply.twin) check_layout(reply.twin->layout);
    return reply;
  } catch (const base::Error& error) {
    return {.reason = error.what(), .remedy = error.remedy()};
  } catch (const std::exception& error) {
    return {.reason = std::string("asking for its instrumented form failed: ") + error.what()};
  }
}

void CollectorClient::tell(const wire::TwinRequest& request) const {
  const ErrnoKeeper keeper;
  try {
    Connection(socket_path_, std::min(timeout_, milliseconds(1000)))
        .send_all(wire::encode(request));
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace warpglass::agent

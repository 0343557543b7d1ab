#include "serve/listener.h"

#include <dlfcn.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <list>
#include <thread>

#include "base/error.h"
#include "base/installation.h"

namespace warpglass::serve {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::size_t kMostClients = 128;
constexpr std::size_t kLongestHead = 32768;
constexpr auto kTimeToAsk = 15s;
constexpr auto kLongestStall = 30s;
// The library's regular expressions recurse, and `ulimit -s unlimited` leaves threads only 2 MiB.
constexpr std::size_t kStackBytes = std::size_t{16} << 20;

class Client final : public Connection {
 public:
  Client(base::Descriptor socket, Exchange exchange, const Answer& answer)
      : socket_(std::move(socket)), thread_([this, exchange, &answer] { run(exchange, answer); }) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() override {
    drop();
    thread_.join();
  }

  // Whatever its thread waits for, that ends.
  void drop() { shutdown(socket_.get(), SHUT_RDWR); }
  bool is_admitted() const { return is_admitted_; }
  bool is_done() const { return is_done_; }

  // The library asks for the head a byte at a time.
  ssize_t read(char* bytes, std::size_t size) override {
    if (allowed_ == 0 || (unread_.empty() && !receive())) return -1;
    const std::size_t taken = unread_.copy(bytes, std::min(size, allowed_));
    unread_.remove_prefix(taken);
    allowed_ -= taken;
    return static_cast<ssize_t>(taken);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    for (std::size_t sent = 0; sent < size;) {
      if (!await(POLLOUT, Clock::now() + kLongestStall)) return -1;
      const ssize_t more = send(socket_.get(), bytes + sent, size - sent, MSG_NOSIGNAL);
      if (more < 0 && errno != EAGAIN && errno != EINTR) return -1;
      sent += std::max<ssize_t>(more, 0);
    }
    return static_cast<ssize_t>(size);
  }

  void admit(std::size_t body_size) override {
    allowed_ = body_size;
    is_admitted_ = true;
  }

  bool is_gone() const override {
    pollfd end{socket_.get(), POLLRDHUP, 0};
    return poll(&end, 1, 0) > 0;
  }

 private:
  void run(Exchange exchange, const Answer& answer) {
    try {
      exchange(*this, answer);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it costs only this request.
    }
    // Closing with a refused body unread would reset the connection before the client reads why.
    shutdown(socket_.get(), SHUT_WR);
    deadline_ = Clock::now() + 1s;
    while (receive()) {
    }
    drop();
    is_done_ = true;
  }

  bool await(short event, Clock::time_point deadline) const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd ready{socket_.get(), event, 0};
    return left > 0 && TEMP_FAILURE_RETRY(poll(&ready, 1, static_cast<int>(left))) > 0;
  }

  bool receive() {
    if (!await(POLLIN, deadline_)) return false;
    const ssize_t size = recv(socket_.get(), buffer_.data(), buffer_.size(), 0);
    unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
    return size > 0;
  }

  base::Descriptor socket_;
  Clock::time_point deadline_ = Clock::now() + kTimeToAsk;
  std::array<char, 4096> buffer_{};
  std::string_view unread_;
  std::size_t allowed_ = kLongestHead;
  std::atomic<bool> is_admitted_ = false;
  std::atomic<bool> is_done_ = false;
  std::thread thread_;  // Last, as it uses the rest.
};

Exchange load_exchange() {
  const std::filesystem::path library = base::installed_part("libwarpglass_http.so");
  void* loaded = dlopen(library.c_str(), RTLD_NOW);
  void* entry = loaded != nullptr ? dlsym(loaded, kExchangeSymbol) : nullptr;
  if (entry != nullptr) return reinterpret_cast<Exchange>(entry);
  throw base::Error(std::string("cannot load the web server: ") + dlerror(),
                    "run `scripts/install build`, which installs cpp-httplib, then build again");
}

// A signal that `nohup` or a shell has set aside stays so.
base::Descriptor take_ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  base::Descriptor taken(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!taken) throw base::system_error("cannot wait for signals");
  return taken;
}

void widen_stacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

// Empty if the port is busy.
base::Descriptor listen_on(const std::string& address, int port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &wanted, &found) != 0) {
    throw base::Error("'" + address + "' is no IP address",
                      "give one of this machine's, or 0.0.0.0 or :: for all of them");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place(found, freeaddrinfo);
  base::Descriptor made(socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  if (made && setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
      setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
      bind(made.get(), place->ai_addr, place->ai_addrlen) == 0 &&
      listen(made.get(), SOMAXCONN) == 0) {
    return made;
  }
  if (errno == EADDRINUSE) return {};
  throw base::system_error("cannot listen on port " + std::to_string(port) + " of " + address);
}

int port_of(const base::Descriptor& socket) {
  sockaddr_in6 place{};  // The port of IPv4 is at the same offset.
  socklen_t size = sizeof place;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&place), &size);
  return ntohs(place.sin6_port);
}

// The oldest goes, but one that has shown the token only if all have.
void make_room(std::list<Client>& clients) {
  clients.remove_if([](const Client& client) { return client.is_done(); });
  if (clients.size() < kMostClients) return;
  const auto stranger = std::ranges::find(clients, false, &Client::is_admitted);
  clients.erase(stranger != clients.end() ? stranger : clients.begin());
}

}  // namespace

Listener::Listener(const std::string& address, int port, bool may_take_another)
    : exchange_(load_exchange()), socket_(listen_on(address, port)) {
  if (!socket_ && may_take_another) socket_ = listen_on(address, 0);
  if (!socket_) {
    throw base::Error("port " + std::to_string(port) + " of " + address + " is in use",
                      "choose another with --port, or any that is free with --port 0");
  }
  port_ = port_of(socket_);
  signals_ = take_ending_signals();
  widen_stacks();
}

void Listener::serve(const Answer& answer) {
  std::list<Client> clients;
  std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {socket_.get(), POLLIN, 0}}};
  while (TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1)) > 0 &&
         watched[0].revents == 0) {
    make_room(clients);
    base::Descriptor next(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    // Descriptors and threads that have run out come back as clients end.
    try {
      if (next)
        clients.emplace_back(std::move(next), exchange_, answer);
      else if (errno == EMFILE || errno == ENFILE)
        std::this_thread::sleep_for(50ms);
    } catch (const std::system_error&) {
      std::this_thread::sleep_for(50ms);
    }
  }
  for (Client& client : clients) client.drop();
}

}  // namespace warpglass::serve

#include "collect/twin_server.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cstdlib>

#include "base/environment.h"
#include "base/error.h"
#include "base/privacy.h"
#include "wire/archive.h"

namespace warpglass::collect {
namespace {

// Well below the usual limit on descriptors; further agents wait in the socket's backlog.
constexpr std::size_t kMostConnections = 256;

}  // namespace

TwinServer::TwinServer(const std::filesystem::path& folder, MakeTwin make,
                       std::chrono::milliseconds timeout)
    : make_(std::move(make)), timeout_(timeout) {
  if (listen_in(folder)) return;
  // The path is too long for a socket, or its file system takes none.
  for (const std::string& parent : {base::environment("TMPDIR").value_or("/tmp"),
                                    std::string("/tmp"), std::string("/dev/shm")}) {
    std::string pattern = std::filesystem::absolute(parent) / "warpglass-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) continue;
    if (listen_in(pattern)) {
      own_folder_ = pattern;
      return;
    }
    rmdir(pattern.c_str());
  }
  throw base::Error("cannot create a socket in " + folder.string() + ", $TMPDIR or /tmp",
                    "set TMPDIR to a folder with a short path that you can write to");
}

TwinServer::~TwinServer() {
  unlink(socket_path_.c_str());
  if (!own_folder_.empty()) rmdir(own_folder_.c_str());
}

bool TwinServer::listen_in(const std::filesystem::path& folder) {
  socket_path_ = folder / "socket";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (socket_path_.native().size() >= sizeof address.sun_path) return false;
  socket_path_.native().copy(address.sun_path, sizeof address.sun_path);
  listener_ = base::Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
         chmod(socket_path_.c_str(), S_IRUSR | S_IWUSR) == 0 &&
         listen(listener_.get(), SOMAXCONN) == 0;
}

std::optional<Worker::Clock::time_point> TwinServer::watch(std::vector<pollfd>& descriptors) const {
  std::optional<Worker::Clock::time_point> due;
  std::size_t connections = 0;
  for (const Job& job : jobs_) {
    if (job.connection) ++connections;
    if (job.stage == Job::Stage::reading) descriptors.push_back({job.connection.get(), POLLIN});
    if (job.stage == Job::Stage::replying) descriptors.push_back({job.connection.get(), POLLOUT});
    if (job.stage == Job::Stage::working) {
      descriptors.push_back({job.worker->descriptor(), POLLIN});
      due = std::min(due.value_or(job.worker->deadline()), job.worker->deadline());
    }
  }
  if (connections < kMostConnections) descriptors.push_back({listener_.get(), POLLIN});
  return due;
}

void TwinServer::advance() {
  accept_connections();
  for (Job& job : jobs_) {
    if (job.stage == Job::Stage::reading) read_request(job);
    if (job.stage == Job::Stage::working && job.worker->poll_answer()) finish_worker(job);
    if (job.stage == Job::Stage::replying) send_reply(job);
  }
  jobs_.remove_if([](const Job& job) { return job.stage == Job::Stage::done; });
  start_workers();
}

void TwinServer::finish_orders(std::chrono::milliseconds patience) {
  const Worker::Clock::time_point deadline = Worker::Clock::now() + patience;
  const auto is_order = [](const Job& job) {
    return job.request.cuda &&
           (job.stage == Job::Stage::queued || job.stage == Job::Stage::working);
  };
  advance();
  while (std::any_of(jobs_.begin(), jobs_.end(), is_order) && Worker::Clock::now() < deadline) {
    std::vector<pollfd> descriptors;
    const auto due = std::min(watch(descriptors).value_or(deadline), deadline);
    poll(descriptors.data(), descriptors.size(), milliseconds_until(due));
    advance();
  }
}

void TwinServer::accept_connections() {
  auto open = static_cast<std::size_t>(std::count_if(
      jobs_.begin(), jobs_.end(), [](const Job& job) { return bool(job.connection); }));
  for (; open < kMostConnections; ++open) {
    base::Descriptor next(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!next) return;
    if (!base::is_foreign_peer(next.get())) jobs_.push_back({.connection = std::move(next)});
  }
}

void TwinServer::read_request(Job& job) {
  if (!read_available(job.connection.get(), job.bytes)) return;
  try {
    job.request = wire::decode<wire::TwinRequest>(std::exchange(job.bytes, {}));
    job.stage = Job::Stage::queued;
    if (job.request.prepare_only) job.connection.close();
  } catch (const base::Error& error) {
    refuse(job, std::string("the request for its twin cannot be read: ") + error.what(),
           "build or install Warpglass again, so that its agents match it");
  }
}

// Work that nobody waits for yet has its own share of workers, so it never holds up a launch.
void TwinServer::start_workers() {
  for (const bool preparing : {false, true}) {
    int room = preparing ? most_workers() / 2 : most_workers();
    for (const Job& job : jobs_) {
      if (job.stage == Job::Stage::working && job.request.prepare_only == preparing) --room;
    }
    for (Job& job : jobs_) {
      const bool is_next = job.stage == Job::Stage::queued && job.request.prepare_only == preparing;
      if (is_next && room-- > 0) start_worker(job);
    }
  }
}

void TwinServer::start_worker(Job& job) {
  try {
    job.worker = std::make_unique<Worker>("instrumenting it", timeout_,
                                          [&] { return wire::encode(make_(job.request)); });
    job.stage = Job::Stage::working;
  } catch (const base::Error& error) {
    refuse(job, error.what(), "raise the limits on processes and open files (`ulimit -u -n`)");
  }
}

void TwinServer::finish_worker(Job& job) {
  try {
    job.bytes = job.worker->finish();
    job.stage = job.connection ? Job::Stage::replying : Job::Stage::done;
  } catch (const base::Error& error) {
    refuse(job, error.what(), error.remedy());
  }
  job.worker.reset();
}

void TwinServer::refuse(Job& job, const std::string& reason, const std::string& remedy) {
  job.bytes = wire::encode(wire::TwinReply{.reason = reason, .remedy = remedy});
  job.stage = job.connection ? Job::Stage::replying : Job::Stage::done;
}

void TwinServer::send_reply(Job& job) {
  while (job.sent < job.bytes.size()) {
    const ssize_t size = send(job.connection.get(), job.bytes.data() + job.sent,
                              job.bytes.size() - job.sent, MSG_NOSIGNAL);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (size < 0) break;  // The agent has given up.
    job.sent += static_cast<std::size_t>(size);
  }
  shutdown(job.connection.get(), SHUT_WR);
  job.stage = Job::Stage::done;
}

bool TwinServer::owns(pid_t pid) const {
  return std::any_of(jobs_.begin(), jobs_.end(),
                     [&](const Job& job) { return job.worker && job.worker->pid() == pid; });
}

void TwinServer::reap(pid_t pid) {
  for (Job& job : jobs_) {
    if (job.worker && job.worker->pid() == pid) finish_worker(job);
  }
}

std::vector<std::string> TwinServer::awaited_kernels() const {
  std::vector<std::string> kernels;
  for (const Job& job : jobs_) {
    const bool pending = job.stage == Job::Stage::queued || job.stage == Job::Stage::working;
    if (pending && !job.request.prepare_only) kernels.push_back(job.request.kernel);
  }
  return kernels;
}

}  // namespace warpglass::collect

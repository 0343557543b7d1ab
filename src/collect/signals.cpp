#include "collect/signals.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <array>
#include <initializer_list>

#include "base/error.h"
#include "collect/worker.h"

namespace warpglass::collect {
namespace {

// A sender may signal us first and the group next, as `timeout` does.
constexpr timespec kWitnessPatience{.tv_sec = 0, .tv_nsec = 50'000'000};

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

bool consume(int signal, const timespec& patience) {
  const sigset_t set = set_of({signal});
  return sigtimedwait(&set, nullptr, &patience) == signal;
}

[[noreturn]] void bear_witness(int socket) {
  prctl(PR_SET_NAME, "wg-witness");  // Stays out of signals that are sent to us by name.
  keep_only_descriptor(socket);
  for (int signal = 0;
       TEMP_FAILURE_RETRY(read(kKeptDescriptor, &signal, sizeof signal)) == sizeof signal;) {
    const bool arrived = consume(signal, kWitnessPatience);
    send(kKeptDescriptor, &arrived, sizeof arrived, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Signals::Signals() {
  const sigset_t taken = set_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD});
  // Blocked, these two become errors of the write that raised them.
  const sigset_t muted = set_of({SIGPIPE, SIGXFSZ});
  sigprocmask(SIG_BLOCK, &taken, &original_mask_);
  sigprocmask(SIG_BLOCK, &muted, nullptr);
  // Were SIGCHLD ignored, the program's status would be lost.
  const struct sigaction usual {};
  sigaction(SIGCHLD, &usual, &original_child_action_);
  descriptor_ = base::Descriptor(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) throw base::system_error("cannot watch for signals");
  start_witness();
}

// What arrived late is dropped: the program has ended, and its status is ours.
Signals::~Signals() {
  while (take()) continue;
  for (const int signal : {SIGPIPE, SIGXFSZ}) consume(signal, {});
  restore();
}

void Signals::start_witness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_ = base::Descriptor(ends[0]);
  const base::Descriptor other_end(ends[1]);
  if (fork() == 0) bear_witness(other_end.get());
}

std::optional<int> Signals::take() const {
  signalfd_siginfo info{};
  if (read(descriptor_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

void Signals::pass_on(int signal, pid_t program) const {
  bool group_got_it = false;
  if (send(witness_.get(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal) {
    TEMP_FAILURE_RETRY(recv(witness_.get(), &group_got_it, sizeof group_got_it, 0));
  }
  if (group_got_it) consume(signal, {});
  if (!group_got_it || getpgid(program) != getpgrp()) kill(program, signal);
}

void Signals::restore() const {
  sigaction(SIGCHLD, &original_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

}  // namespace warpglass::collect

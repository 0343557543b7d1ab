#include "collect/host/shrinking_files.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>

namespace warpglass::collect::host {
namespace {

thread_local constinit std::uintptr_t t_page_bytes = 0;  // 0 on other threads.

void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  if (t_page_bytes != 0 && info->si_code == BUS_ADRERR) {
    auto* address = static_cast<char*>(info->si_addr);
    void* page = address - reinterpret_cast<std::uintptr_t>(address) % t_page_bytes;
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (mmap(page, t_page_bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0) != MAP_FAILED) return;
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void tolerate_shrinking_files() {
  t_page_bytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
  sigaddset(&action.sa_mask, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
}

}  // namespace warpglass::collect::host

// Samples the threads of one process.
#pragma once

#include <ctime>
#include <map>
#include <memory>

#include "collect/host/perf_ring.h"
#include "collect/host/proc_files.h"
#include "collect/host/python_stacks.h"
#include "collect/host/sample_log.h"
#include "collect/host/unwinder.h"

namespace warpglass::collect::host {

// What all processes of a run share.
struct Sampling {
  SampleLog log;
  std::uint64_t zero_ns = 0;
  std::uint64_t perf_period_ns = 0;
  Modules modules;
  std::map<Code, store::Id> frames;
  StackCopy stack;  // Its room is reused.
  std::size_t rings = 0;
  bool has_perf = kCanUnwind;
};

class SampledProcess {
 public:
  struct Thread {
    Thread(pid_t pid, pid_t own) : tid(own), watch(pid, own) {}

    pid_t tid;
    ThreadWatch watch;
    store::HostSample last;  // Of no ticks before the first.
    Observation seen;
    bool has_ended = false;
    store::Id stack_tick = 0;  // When its stack was last read.
    std::unique_ptr<PerfRing> ring;
    bool has_new_sample = false;
    std::uint64_t cpu_at_sample_ns = 0;
    Chain blocked_in;
    StackCopy earlier;  // From which its last chain was inferred.
    Address lowest_write = 0;
    std::vector<store::Id> python;
  };

  SampledProcess(pid_t pid, Sampling& sampling);
  SampledProcess(const SampledProcess&) = delete;
  SampledProcess& operator=(const SampledProcess&) = delete;

  void find_threads();
  std::map<pid_t, Thread>& threads() { return threads_; }
  // Since the last call; empty where the system does not tell.
  std::optional<std::int64_t> take_cpu_ns();
  // While nothing is recorded, the kernel need not copy stacks.
  void rest();

  void observe(Thread& thread);
  // Records what `observe` saw. Without `reads_stack`, a thread whose state is as before keeps its
  // stack.
  void record(Thread& thread, store::Id tick, bool reads_stack);
  // Of all threads, or of those that have ended.
  void drop_threads(store::Id tick, bool all);

 private:
  void copy_stack(Address start, Address end);
  void open_ring(Thread& thread);
  Chain blocked_chain(Thread& thread);
  Chain inferred_chain(Thread& thread);
  Chain running_chain(Thread& thread, store::HostSample& sample);
  store::Id frame_at(Address address);
  void keep_calls_from_python(Chain& chain);
  void read_stack(Thread& thread, store::HostSample& sample);
  void note_refusals(const Thread& thread);

  pid_t pid_;
  Sampling& sampling_;
  AddressSpace space_;
  Unwinder unwinder_;
  PythonStacks python_;
  std::optional<clockid_t> clock_;
  std::int64_t cpu_ns_ = 0;
  std::map<pid_t, Thread> threads_;
};

}  // namespace warpglass::collect::host

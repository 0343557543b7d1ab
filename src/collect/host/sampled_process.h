// Samples the threads of one process.
#pragma once

#include <ctime>
#include <map>
#include <memory>
#include <unordered_map>

#include "collect/host/perf_ring.h"
#include "collect/host/proc_files.h"
#include "collect/host/python_stacks.h"
#include "collect/host/sample_log.h"
#include "collect/host/stack_history.h"
#include "collect/host/unwinder.h"

namespace warpglass::collect::host {

// What all processes of a run share.
struct Sampling {
  SampleLog log;
  std::uint64_t zero_ns = 0;
  std::uint64_t perf_period_ns = 0;
  Modules modules;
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
    int quiet_ticks = 0;       // Since it last ran.
    store::Id stack_tick = 0;  // When its stack was last read.
    std::unique_ptr<PerfRing> ring;
    bool has_new_sample = false;
    std::uint64_t cpu_at_sample_ns = 0;
    Chain blocked_in;
    StackHistory history;
    std::vector<store::Id> python;
  };

  SampledProcess(pid_t pid, Sampling& sampling);
  SampledProcess(const SampledProcess&) = delete;
  SampledProcess& operator=(const SampledProcess&) = delete;

  void find_threads();
  std::map<pid_t, Thread>& threads() { return threads_; }
  // From the last call to the last `observe` or `rest`; empty where the system does not tell.
  std::optional<std::int64_t> take_cpu_ns();
  // While nothing is recorded, the kernel need not copy stacks.
  void rest();

  // Looks at the state of each thread.
  void observe();
  // Records what `observe` saw. Without `reads_stack`, a thread whose state is as before keeps its
  // stack.
  void record(Thread& thread, store::Id tick, bool reads_stack);
  // Of all threads, or of those that have ended.
  void drop_threads(store::Id tick, bool all);

 private:
  void observe(Thread& thread);
  std::optional<std::int64_t> read_clock() const;
  std::int64_t unexplained_cpu_ns() const;
  void copy_stack(Address start, Address end);
  void open_ring(Thread& thread);
  void close_ring(Thread& thread);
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
  std::optional<std::int64_t> cpu_ns_;
  std::int64_t taken_cpu_ns_ = 0;
  std::int64_t unexplained_cpu_ns_ = 0;
  std::uint64_t code_changes_ = 0;
  std::unordered_map<Address, store::Id> frames_;
  std::map<pid_t, Thread> threads_;
};

}  // namespace warpglass::collect::host

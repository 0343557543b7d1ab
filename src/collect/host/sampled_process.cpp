#include "collect/host/sampled_process.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace warpglass::collect::host {
namespace {

using store::HostSample;
using store::Id;
using store::ThreadState;

constexpr std::size_t kMostRings = 64;  // Each locks 132 kB of memory.
constexpr Address kBlockedStackBytes = 65536;
constexpr int kDormantTicks = 32;
constexpr const char* kAllowPtrace =
    "set kernel.yama.ptrace_scope to 1 or less; in a container, add --cap-add SYS_PTRACE";

std::string cause_of(int failure) {
  return std::generic_category().message(failure);
}

// The C library tells the kernel of a list in each thread's pthread structure. That of any thread
// but the first lies at the base of its stack.
Address anchor_of(pid_t tid) {
  Address list = 0;
  std::size_t size = 0;
  return syscall(SYS_get_robust_list, tid, &list, &size) == 0 ? list : 0;
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

SampledProcess::SampledProcess(pid_t pid, Sampling& sampling)
    : pid_(pid),
      sampling_(sampling),
      space_(pid, sampling.modules),
      unwinder_(space_),
      python_(space_, sampling.log) {
  if (clockid_t clock{}; clock_getcpuclockid(pid, &clock) == 0) clock_ = clock;
}

void SampledProcess::find_threads() {
  for (const pid_t tid : numbered_entries(proc_path(pid_, "task"))) {
    threads_.try_emplace(tid, pid_, tid);
  }
}

std::optional<std::int64_t> SampledProcess::read_clock() const {
  timespec time{};
  if (!clock_ || clock_gettime(*clock_, &time) != 0) return std::nullopt;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

std::optional<std::int64_t> SampledProcess::take_cpu_ns() {
  if (!cpu_ns_) return std::nullopt;
  return std::max<std::int64_t>(*cpu_ns_ - std::exchange(taken_cpu_ns_, *cpu_ns_), 0);
}

std::int64_t SampledProcess::unexplained_cpu_ns() const {
  std::int64_t rest = cpu_ns_.value_or(0);
  for (const auto& [tid, thread] : threads_)
    rest -= static_cast<std::int64_t>(thread.watch.cpu_ns());
  return rest;
}

// A pool may have hundreds of dormant threads. None of them has run if the others account for all
// of the process's CPU time.
void SampledProcess::observe() {
  std::vector<Thread*> dormant;
  for (auto& [tid, thread] : threads_) {
    tid == pid_ || thread.quiet_ticks < kDormantTicks ? observe(thread)
                                                      : dormant.push_back(&thread);
  }
  cpu_ns_ = read_clock();
  if (dormant.empty() || (cpu_ns_ && unexplained_cpu_ns() == unexplained_cpu_ns_)) return;
  for (Thread* thread : dormant) observe(*thread);
  unexplained_cpu_ns_ = unexplained_cpu_ns();
}

void SampledProcess::rest() {
  cpu_ns_ = read_clock();
  take_cpu_ns();
  for (auto& [tid, thread] : threads_) close_ring(thread);
}

void SampledProcess::observe(Thread& thread) {
  const std::optional<Observation> seen = thread.watch.observe();
  thread.has_ended = !seen;
  thread.seen = seen.value_or(Observation{.has_run = false});
  thread.quiet_ticks = thread.seen.has_run ? 0 : std::min(thread.quiet_ticks + 1, kDormantTicks);
  // The kernel sets an event's timer at each switch, which takes microseconds in a virtual machine.
  if (thread.watch.switches_often()) close_ring(thread);
  if (!thread.seen.has_run || !thread.ring || !thread.ring->catch_up()) return;
  thread.has_new_sample = true;
  thread.cpu_at_sample_ns = thread.watch.cpu_ns();
}

void SampledProcess::drop_threads(Id tick, bool all) {
  std::erase_if(threads_, [&](const auto& entry) {
    const Thread& thread = entry.second;
    if (!all && !thread.has_ended) return false;
    if (thread.last.ticks != 0) sampling_.log.add(HostSample{thread.last.thread, tick, 0});
    if (thread.ring) --sampling_.rings;
    return true;
  });
}

void SampledProcess::copy_stack(Address start, Address end) {
  StackCopy& stack = sampling_.stack;
  stack.start = start;
  stack.words.resize((end - start) / sizeof(Address));
  stack.words.resize(space_.read(start, std::as_writable_bytes(std::span(stack.words))) /
                     sizeof(Address));
}

void SampledProcess::close_ring(Thread& thread) {
  if (std::exchange(thread.ring, nullptr)) --sampling_.rings;
}

void SampledProcess::open_ring(Thread& thread) {
  if (thread.ring || !sampling_.has_perf || thread.watch.switches_often()) return;
  if (sampling_.rings >= std::min(kMostRings, descriptor_limit() / 16)) return;
  ++sampling_.rings;
  thread.ring = std::make_unique<PerfRing>(thread.tid, sampling_.perf_period_ns);
  thread.cpu_at_sample_ns = thread.watch.cpu_ns();
  const int failure = thread.ring->failure();
  if (failure == 0 || failure == ESRCH || failure == ENOMEM) return;
  // Our own thread tells a refusal of all perf events from one of this thread's.
  if (PerfRing(0, sampling_.perf_period_ns).failure() == 0) return;
  sampling_.has_perf = false;
  sampling_.log.add_limit(
      {store::HostLimit::kNoPerf,
       fmt::format("perf events were refused ({}), so the stacks of computing threads are "
                   "inferred: their innermost calls may have returned already",
                   cause_of(failure)),
       "set kernel.perf_event_paranoid to 2; in a container, add --cap-add PERFMON"});
}

Chain SampledProcess::blocked_chain(Thread& thread) {
  const Address sp = thread.seen.sp;
  if (!space_.end_of_data(sp)) space_.look_again();
  copy_stack(sp, std::min(space_.end_of_data(sp).value_or(~Address{0}), sp + kBlockedStackBytes));
  return thread.blocked_in = unwinder_.unwind({thread.seen.pc, sp}, sampling_.stack);
}

Chain SampledProcess::inferred_chain(Thread& thread) {
  const Address base = thread.tid == pid_ ? space_.end_of_main_stack() : anchor_of(thread.tid);
  if (base == 0) return {};
  thread.history.update(space_, base);
  const auto infer = [&] {
    return unwinder_.infer(thread.history.stack(), thread.history.lowest_write());
  };
  Chain chain = infer();
  if (chain.empty() && space_.look_again()) chain = infer();
  // A computing thread has returned from the library call in which it last blocked.
  const Chain& blocked = thread.blocked_in;
  if (thread.seen.state == ThreadState::computing && blocked.size() > 1 &&
      chain.size() >= blocked.size() - 1 &&
      std::equal(blocked.begin(), blocked.end() - 1, chain.begin())) {
    const Module* library = space_.code_at(blocked.back()).module;
    while (!chain.empty() && space_.code_at(chain.back()).module == library) chain.pop_back();
  }
  return chain;
}

Chain SampledProcess::running_chain(Thread& thread, HostSample& sample) {
  open_ring(thread);
  // A ring that stays silent while the thread uses CPU time is not allowed to see into the kernel.
  const bool is_silent =
      thread.watch.cpu_ns() > thread.cpu_at_sample_ns + 2 * sampling_.perf_period_ns;
  if (!thread.ring || !thread.ring->has_sample() || is_silent) {
    sample.inferred = true;
    return inferred_chain(thread);
  }
  Registers registers;
  const std::uint64_t taken = thread.ring->read(registers, sampling_.stack);
  sample.taken_ns = static_cast<store::Nanoseconds>(taken - sampling_.zero_ns);
  return unwinder_.unwind(registers, sampling_.stack);
}

Id SampledProcess::frame_at(Address address) {
  if (std::exchange(code_changes_, space_.code_changes()) != space_.code_changes()) frames_.clear();
  Id& known = frames_[address];
  if (known != 0) return known;
  const Code code = space_.code_at(address);
  if (!code) return known = sampling_.log.frame({.name = "[unloaded code]", .module = ""});
  const std::string& path = code.module->path();
  std::string name(code.module->name(code.address));
  if (name.empty()) {
    const std::optional<Extent> function = code.module->function(code.address);
    name = path.empty() ? "[generated code]" : base_name(path);
    if (function) name += fmt::format("+{:#x}", function->start);
  }
  return known = sampling_.log.frame({.name = name, .module = path});
}

// Python's frames stand for the interpreter's, and for all that led to its innermost.
void SampledProcess::keep_calls_from_python(Chain& chain) {
  const auto is_interpreter = [&](Address address) {
    return space_.code_at(address).module == python_.interpreter();
  };
  const auto innermost = std::find_if(chain.rbegin(), chain.rend(), [&](Address address) {
    const Code code = space_.code_at(address);
    return is_interpreter(address) && code.module->name(code.address).starts_with("_PyEval_Eval");
  });
  chain.erase(chain.begin(), innermost == chain.rend() ? chain.end() : innermost.base());
  std::erase_if(chain, is_interpreter);
}

void SampledProcess::read_stack(Thread& thread, HostSample& sample) {
  // Nothing tells that other code has been loaded, or has taken the place of the old.
  space_.look_again(AddressSpace::kSeldom);
  std::vector<Id> frames = python_.read(anchor_of(thread.tid));
  const bool stayed = std::exchange(thread.python, frames) == frames;
  Chain chain;
  if (thread.seen.pc != 0) {
    chain = blocked_chain(thread);
  } else if (sample.state == ThreadState::computing) {
    chain = running_chain(thread, sample);
  } else {
    sample.inferred = true;
    chain = inferred_chain(thread);
  }
  const bool is_new = std::exchange(thread.has_new_sample, false);
  if (!frames.empty()) {
    // The native stack of another instant fits only if Python was on the same line throughout.
    if (sample.taken_ns && !(stayed && is_new)) chain.clear();
    sample.taken_ns.reset();
    keep_calls_from_python(chain);
  }
  if (chain.empty()) sample.inferred = false;
  for (const Address address : chain) frames.push_back(frame_at(address));
  sample.stack = sampling_.log.stack(frames);
}

void SampledProcess::note_refusals(const Thread& thread) {
  if (!kCanUnwind) {
    sampling_.log.add_limit({"no_unwinding", "native stacks can be read only on x86-64", ""});
  }
  if (space_.refusal() != 0) {
    sampling_.log.add_limit(
        {"no_memory",
         fmt::format("reading a process's memory was refused ({}), so stacks are missing for "
                     "blocked threads, for Python, and without perf events for all",
                     cause_of(space_.refusal())),
         kAllowPtrace});
  }
  if (const int refusal = thread.watch.refusal()) {
    sampling_.log.add_limit(
        {"no_system_calls",
         fmt::format("/proc does not tell what a thread is blocked in ({}), so sleeping, waiting "
                     "and most input and output all read as blocked",
                     cause_of(refusal)),
         refusal == ENOENT ? "" : kAllowPtrace});
  }
}

void SampledProcess::record(Thread& thread, Id tick, bool reads_stack) {
  if (!thread.seen.has_run) return;
  HostSample& last = thread.last;
  if (last.thread == 0) {
    last.thread = sampling_.log.add(store::HostThread{.pid = static_cast<std::uint32_t>(pid_),
                                                      .tid = static_cast<std::uint32_t>(thread.tid),
                                                      .name = thread.watch.name()});
  }
  if (!reads_stack && last.ticks != 0 && last.state == thread.seen.state) return;
  HostSample sample{last.thread, tick, 1, thread.seen.state};
  read_stack(thread, sample);
  thread.stack_tick = tick;
  note_refusals(thread);
  const auto look_of = [](const HostSample& each) {
    return std::tie(each.ticks, each.state, each.stack, each.inferred, each.taken_ns);
  };
  if (look_of(sample) != look_of(last)) sampling_.log.add(last = sample);
}

}  // namespace warpglass::collect::host

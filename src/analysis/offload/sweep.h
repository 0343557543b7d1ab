// Walks along a timeline and gives each instant to one phase.
#pragma once

#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "analysis/offload/times.h"

namespace warpglass::analysis {

// The time in which some commands held the run up.
struct Cost {
  Nanoseconds running_ns = 0;  // Copies count only while no kernel runs.
  Nanoseconds idle_ns = 0;     // The device was idle around them.

  Nanoseconds total_ns() const { return running_ns + idle_ns; }
};

// A timed command.
struct Work {
  enum class Kind : std::uint8_t { kernel, tiny_kernel, unpriced_kernel, copy };

  Nanoseconds start_ns = 0;
  Nanoseconds own_end_ns = 0;  // What follows, up to `end_ns`, is the extra time of a twin.
  Nanoseconds end_ns = 0;
  Kind kind = Kind::kernel;
  bool instrumented = false;
  bool is_first_launch = false;  // The driver may compile or load the kernel before it starts.
  Cost* cost = nullptr;
  // Gains the time from its enqueue to its start, less Warpglass's and the compiler's.
  Nanoseconds* queue_delay_ns = nullptr;
  // A wait of this length came before it, and the idle time since `idle_before_wait_ns` is its
  // fault.
  Nanoseconds wait_ns = 0;
  Nanoseconds idle_before_wait_ns = 0;
};

// Everything is added at the current time, which only moves forward. It holds nothing but the
// commands that are enqueued and have not started.
class Sweep {
 public:
  enum class Span { enqueue, wait, allocate, compile, warpglass, unrecorded };

  // It will note the phase of each of these instants, which must rise and outlive it.
  void watch(std::span<const Nanoseconds> instants) { instants_ = instants; }
  // Launches that are to come. The host's time among the first hundredth of them is start-up.
  void expect(std::uint64_t launches, Nanoseconds kernel_ns);
  void advance_to(Nanoseconds time);
  void add(Span span, Nanoseconds end);
  void add(const Work& work);
  // Until another command starts, nothing is known of what the program waits for.
  void add_untimed_work() { is_blind_ = true; }
  // Nothing may be added afterwards.
  void finish(Nanoseconds end_of_run);

  const Times& times() const { return times_; }
  // Once it has finished, one for each watched instant.
  const std::vector<Phase>& watched_phases() const { return watched_; }
  // So far: the time in which the device was idle for the host or for a launch.
  Nanoseconds idle_clock() const;
  // What the device would have gained without the waits that were named in `Work`.
  Nanoseconds lost_to_waits_ns() const { return lost_to_waits_ns_; }

 private:
  static constexpr std::size_t kSpans = static_cast<std::size_t>(Span::unrecorded) + 1;
  static constexpr std::size_t kKinds = static_cast<std::size_t>(Work::Kind::copy) + 1;

  struct Queued {
    Work work;
    Nanoseconds excused_before_ns = 0;

    bool operator>(const Queued& other) const { return work.start_ns > other.work.start_ns; }
  };
  struct Running {
    Nanoseconds end_ns = 0;
    Cost* cost = nullptr;
  };

  bool is_in(Span span) const { return span_ends_[static_cast<std::size_t>(span)] > now_; }
  bool is_in_call() const { return is_in(Span::enqueue) || is_in(Span::wait); }
  bool runs(Work::Kind kind) const {
    return running_[static_cast<std::size_t>(kind)].end_ns > now_;
  }
  Nanoseconds excused_ns() const { return times_[Phase::warpglass] + times_[Phase::compile]; }
  Nanoseconds patience_end() const;
  Nanoseconds next_change(Nanoseconds limit) const;
  void end_host_gap();
  void start(const Queued& queued);
  Phase spend_busy(Work::Kind kind, Nanoseconds length);
  Phase spend_idle(Nanoseconds length);
  void spend(Nanoseconds length);

  Times times_;
  Nanoseconds now_ = 0;
  std::array<Nanoseconds, kSpans> span_ends_{};
  std::array<Running, kKinds> running_{};
  std::priority_queue<Queued, std::vector<Queued>, std::greater<>> queued_;
  std::optional<Work> last_;  // Of those that have started, the one that ends last.
  Nanoseconds twins_end_ns_ = 0;
  Nanoseconds host_gap_ns_ = 0;  // The host's time since the last enqueue.
  std::span<const Nanoseconds> instants_;
  std::vector<Phase> watched_;
  std::size_t watched_before_gap_ = 0;
  Nanoseconds lost_to_waits_ns_ = 0;
  Nanoseconds idle_at_last_loss_ns_ = 0;
  double warm_up_launches_ = 0;  // What is left of it.
  double warm_up_ns_ = 0;
  bool has_work_ = false;
  bool is_blind_ = false;
};

}  // namespace warpglass::analysis

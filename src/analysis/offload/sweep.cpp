#include "analysis/offload/sweep.h"

#include <algorithm>

namespace warpglass::analysis {
namespace {

// A command that has not started this long after the host's last call is held back by the host,
// which has yet to flush its queue or set an event.
constexpr Nanoseconds kPatienceNs = 1'000'000;
// Up to this much of the host's time before an enqueue is taken as the cost of making it.
constexpr Nanoseconds kPreparationNs = 50'000;

}  // namespace

void Sweep::expect(std::uint64_t launches, Nanoseconds kernel_ns) {
  constexpr double kWarmUpShare = 0.01;
  warm_up_launches_ += kWarmUpShare * static_cast<double>(launches);
  warm_up_ns_ += kWarmUpShare * static_cast<double>(kernel_ns);
}

void Sweep::add(Span span, Nanoseconds end) {
  Nanoseconds& latest = span_ends_[static_cast<std::size_t>(span)];
  latest = std::max(latest, end);
}

void Sweep::add(const Work& work) {
  if (work.cost != nullptr && host_gap_ns_ <= kPreparationNs) work.cost->idle_ns += host_gap_ns_;
  end_host_gap();
  has_work_ = true;
  queued_.push({work, excused_ns()});
}

Nanoseconds Sweep::idle_clock() const {
  return times_[Phase::host] + times_[Phase::launch_delay];
}

Nanoseconds Sweep::patience_end() const {
  return kPatienceNs + std::max(span_ends_[static_cast<std::size_t>(Span::enqueue)],
                                span_ends_[static_cast<std::size_t>(Span::wait)]);
}

Nanoseconds Sweep::next_change(Nanoseconds limit) const {
  const auto consider = [&](Nanoseconds time) {
    if (time > now_) limit = std::min(limit, time);
  };
  for (const Nanoseconds end : span_ends_) consider(end);
  for (const Running& each : running_) consider(each.end_ns);
  consider(twins_end_ns_);
  if (!queued_.empty()) {
    consider(queued_.top().work.start_ns);
    consider(patience_end());
  }
  return limit;
}

void Sweep::end_host_gap() {
  host_gap_ns_ = 0;
  watched_before_gap_ = watched_.size();
}

void Sweep::start(const Queued& queued) {
  const Work& work = queued.work;
  Running& running = running_[static_cast<std::size_t>(work.kind)];
  if (work.own_end_ns > running.end_ns) running = {work.own_end_ns, work.cost};
  if (work.instrumented) twins_end_ns_ = std::max(twins_end_ns_, work.end_ns);
  if (!last_ || work.end_ns >= last_->end_ns) last_ = work;
  is_blind_ = false;
  if (work.kind != Work::Kind::copy) {
    --warm_up_launches_;
    warm_up_ns_ -= static_cast<double>(work.own_end_ns - work.start_ns);
  }
  end_host_gap();
  if (work.queue_delay_ns != nullptr) {
    *work.queue_delay_ns -= excused_ns() - queued.excused_before_ns;
  }
  if (work.wait_ns > 0) {
    // Without the wait, the host would have been ahead by its length at most.
    const Nanoseconds since = std::max(work.idle_before_wait_ns, idle_at_last_loss_ns_);
    lost_to_waits_ns_ += std::min(work.wait_ns, idle_clock() - since);
    idle_at_last_loss_ns_ = idle_clock();
  }
}

Phase Sweep::spend_busy(Work::Kind kind, Nanoseconds length) {
  using enum Work::Kind;
  if (Cost* cost = running_[static_cast<std::size_t>(kind)].cost) cost->running_ns += length;
  if (kind == copy) return Phase::copies;
  if (runs(copy)) times_.overlap_ns += length;
  if (kind == unpriced_kernel) times_.unpriced_ns += length;
  return kind == tiny_kernel ? Phase::tiny_kernels : Phase::kernels;
}

Phase Sweep::spend_idle(Nanoseconds length) {
  if (is_in(Span::warpglass) || twins_end_ns_ > now_) return Phase::warpglass;
  if (is_in(Span::compile)) return Phase::compile;
  if (is_blind_ && is_in_call()) return Phase::unknown;
  if (!has_work_) return Phase::start_up;

  // The command that the device is about to run, or else the one whose end the host is to hear of.
  const bool is_due = !queued_.empty() && now_ < patience_end();
  const Work* cause = is_due ? &queued_.top().work : is_in_call() && last_ ? &*last_ : nullptr;
  if (cause == nullptr || (!is_due && is_in(Span::allocate))) {
    if (warm_up_launches_ > 1 && warm_up_ns_ > 0) return Phase::start_up;
    if (is_in(Span::allocate)) times_.allocating_ns += length;
    host_gap_ns_ += length;
    return Phase::host;
  }
  if (is_due && cause->is_first_launch) return Phase::compile;
  // Our own commands surround a twin: they clear its buffer, and bring it home.
  if (cause->instrumented || (last_ && last_->instrumented)) return Phase::warpglass;
  if (cause->cost != nullptr) cause->cost->idle_ns += length;
  return cause->kind == Work::Kind::copy ? Phase::copy_delay : Phase::launch_delay;
}

void Sweep::spend(Nanoseconds length) {
  using enum Work::Kind;
  constexpr std::array kByRank{kernel, unpriced_kernel, tiny_kernel, copy};
  const auto* busy =
      std::find_if(kByRank.begin(), kByRank.end(), [&](Work::Kind kind) { return runs(kind); });
  const Phase phase = busy != kByRank.end()     ? spend_busy(*busy, length)
                      : is_in(Span::unrecorded) ? Phase::unknown
                                                : spend_idle(length);
  times_[phase] += length;
  while (watched_.size() < instants_.size() && instants_[watched_.size()] < now_ + length) {
    watched_.push_back(phase);
  }
  if (phase > Phase::host) return;
  if (is_in(Span::wait)) times_.waiting_ns += length;
  if (is_in_call()) times_.in_calls_ns += length;
}

void Sweep::advance_to(Nanoseconds time) {
  for (;;) {
    for (; !queued_.empty() && queued_.top().work.start_ns <= now_; queued_.pop()) {
      start(queued_.top());
    }
    if (now_ >= time) return;
    const Nanoseconds next = next_change(time);
    spend(next - now_);
    now_ = next;
  }
}

void Sweep::finish(Nanoseconds end_of_run) {
  while (!queued_.empty()) advance_to(queued_.top().work.start_ns);
  advance_to(std::max(end_of_run, last_ ? last_->end_ns : 0));
  times_[Phase::host] -= host_gap_ns_;
  times_[Phase::shut_down] += host_gap_ns_;
  std::ranges::replace(std::span(watched_).subspan(watched_before_gap_), Phase::host,
                       Phase::shut_down);
  watched_.resize(instants_.size(), Phase::shut_down);
}

}  // namespace warpglass::analysis

#include "analysis/offload/habits.h"

#include <algorithm>
#include <utility>

namespace warpglass::analysis {
namespace {

constexpr std::size_t kMostSizes = 4096;

}  // namespace

void Habits::add_call(const store::Activity& call) {
  if (call.call_kind == store::CallKind::wait) return add_wait(call);
  if (call.call_kind == store::CallKind::allocate) return add_allocation(call.bytes);
  // CUDA loads a kernel's code inside its first launch.
  if (call.call_start_ns < enqueue_end_ns_ || compiling_before_ns_) return;
  compiling_before_ns_ = sweep_.times()[Phase::compile];
}

void Habits::add_wait(const store::Activity& call) {
  ++offload_.waits;
  if (sees_reads_ && has_launched_ && !has_copied_) {
    wait_ = {call.call_end_ns - call.call_start_ns, sweep_.idle_clock(),
             sweep_.times()[Phase::warpglass]};
  }
  has_launched_ = has_copied_ = false;
}

void Habits::add_allocation(std::uint64_t bytes) {
  if (!allocating_before_ns_) allocating_before_ns_ = sweep_.times().allocating_ns;
  if (bytes == 0 || allocated_sizes_.contains(bytes)) return;
  has_new_size_ = true;
  if (allocated_sizes_.size() < kMostSizes) allocated_sizes_.insert(bytes);
}

void Habits::add_copy(const store::Activity& copy) {
  using enum store::CommandKind;
  if (copy.kind == fill || copy.kind == copy_on_device) return;
  has_copied_ = true;
  wait_.reset();
  const Traffic traffic{1, copy.bytes, copy.duration_ns};
  if (copy.kind == copy_to_device) to_device_ += traffic;
  if (copy.kind == copy_to_host && last_kernel_) offload_.kernels[*last_kernel_].to_host += traffic;
}

void Habits::settle_set_up(bool is_known_kernel) {
  const auto settle = [](Habit& habit, std::optional<Nanoseconds>& before, Nanoseconds now,
                         bool is_repeat) {
    if (before && is_repeat) habit = {habit.turns + 1, habit.idle_ns + now - *before};
    before.reset();
  };
  const Times& times = sweep_.times();
  const bool has_new_size = std::exchange(has_new_size_, false);
  settle(offload_.allocations, allocating_before_ns_, times.allocating_ns,
         is_known_kernel && !has_new_size);
  settle(offload_.compilations, compiling_before_ns_, times[Phase::compile], is_known_kernel);
}

void Habits::add_launch(const store::Activity& launch, std::size_t kernel, Work& work) {
  launched_.resize(offload_.kernels.size());
  settle_set_up(launched_[kernel]);
  launched_[kernel] = true;
  last_kernel_ = kernel;
  has_launched_ = true;
  enqueue_end_ns_ = launch.call_end_ns;
  offload_.kernels[kernel].to_device += std::exchange(to_device_, {});
  if (const std::optional<Wait> wait = std::exchange(wait_, {})) {
    ++offload_.waits_between_launches.turns;
    work.wait_ns = wait->length_ns - (sweep_.times()[Phase::warpglass] - wait->warpglass_ns);
    work.idle_before_wait_ns = wait->idle_ns;
  }
}

}  // namespace warpglass::analysis

#include "agent/names/origins.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <utility>

#include "agent/common/errno_keeper.h"
#include "agent/common/sampler.h"
#include "agent/common/spool.h"
#include "agent/names/memo.h"
#include "agent/names/python_sites.h"
#include "agent/names/repeats.h"
#include "agent/names/torch_library.h"
#include "base/environment.h"
#include "wire/environment.h"

namespace warpglass::agent::names {
namespace {

// Around each backward function, and also around the sums of its results.
constexpr std::string_view kEnginePrefix = "autograd::engine::evaluate_function: ";
constexpr std::uintptr_t kNearbyBytes = 65536;
constexpr std::uint64_t kMostNodesOfOneOperator = 4096;

// An operator that is running.
struct Operator {
  const TorchCall* call = nullptr;
  std::uint64_t first_sequence_number = 0;
  bool is_backward = false;
  std::uint32_t forward_site = 0;
  PythonFrame boundary;  // Of a backward function: the frames that it did not enter itself.
};

struct Thread {
  std::array<Operator, 32> operators;
  std::size_t depth = 0;

  std::span<Operator> open() { return std::span(operators).first(depth); }
};
thread_local constinit Thread t_thread;

bool g_is_on = false;
bool g_may_rest = false;
std::atomic<TorchState> g_torch{TorchState::absent};

// The Python site that made each recent node of autograd's graph.
using NodeSites = Memo<GraphNode>;

// Successive nodes take neighbouring places, so they stay until the memo has gone all round.
std::uint64_t key_of_node(GraphNode node) {
  constexpr std::uint64_t kLowHalf = 0xffffffff;
  return (key_of(node.thread, node.sequence) & ~kLowHalf) |
         ((key_of(node.thread) + node.sequence) & kLowHalf);
}

// Only a call that lives on this thread's stack is sure to end here, and so to outlast its entry.
Operator* push(const TorchCall& call) {
  Thread& thread = t_thread;
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(&call) -
                                  reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (distance > kNearbyBytes || thread.depth == thread.operators.size()) return nullptr;
  return &(thread.operators[thread.depth++] = {&call, next_sequence_number()});
}

void enter(const TorchCall& call) {
  push(call);
}

void enter_backward(const TorchCall& call) {
  Operator* entry = push(call);
  if (entry == nullptr) return;
  entry->is_backward = true;
  entry->boundary = PythonFrame::innermost();
  if (const std::optional<GraphNode> node = node_of(call)) {
    entry->forward_site = NodeSites::find(key_of_node(*node));
  }
  if (entry == t_thread.operators.data()) return;
  Operator& outer = *std::prev(entry);
  if (std::string_view(name_of(*outer.call)).starts_with(kEnginePrefix)) {
    outer = {outer.call, outer.first_sequence_number, true, entry->forward_site, entry->boundary};
  }
}

const Operator* innermost_backward(std::span<const Operator> open) {
  const auto found = std::find_if(open.rbegin(), open.rend(),
                                  [](const Operator& each) { return each.is_backward; });
  return found == open.rend() ? nullptr : &*found;
}

// An operator's first node is its own. Later ones may be those of the operators that it ran.
void note_nodes(std::uint64_t first, std::uint64_t end, std::span<const Operator> open) {
  const ErrnoKeeper keeper;
  const Operator* backward = innermost_backward(open);
  std::uint32_t site = python_site(backward != nullptr ? backward->boundary : PythonFrame());
  if (site == 0 && backward != nullptr) site = backward->forward_site;
  const std::uint64_t thread = torch_thread();
  for (std::uint64_t each = first; each < std::min(end, first + kMostNodesOfOneOperator); ++each) {
    const std::uint64_t key = key_of_node({thread, each});
    if (each == first || NodeSites::find(key) == 0) NodeSites::keep(key, site);
  }
}

void leave(const TorchCall& call) try {
  Thread& thread = t_thread;
  std::size_t depth = thread.depth;
  while (depth > 0 && thread.operators[depth - 1].call != &call) --depth;
  if (depth == 0) return;
  thread.depth = depth - 1;
  const Operator& ended = thread.operators[thread.depth];
  const std::uint64_t end = next_sequence_number();
  if (end != ended.first_sequence_number && !ended.is_backward) {
    note_nodes(ended.first_sequence_number, end, thread.open());
  }
} catch (const std::exception&) {
  return;  // Out of memory.
}

void look_for_torch() {
  static std::atomic_flag is_looking;
  if (is_looking.test_and_set()) return;
  if (g_torch == TorchState::absent) g_torch = observe_torch({enter, enter_backward, leave});
  is_looking.clear();
}

// A program may import PyTorch after CUDA has started. It then launches from a new line.
void look_for_late_torch(std::uint32_t site) {
  static std::atomic<std::uint32_t> newest_site{0};
  if (g_torch != TorchState::absent || site <= newest_site) return;
  newest_site = site;
  look_for_torch();
}

std::uint32_t name_of_operators(std::span<const Operator> open) {
  std::array<char, 2048> text;
  std::size_t size = 0;
  std::string_view outer;
  for (const Operator& each : open) {
    std::string_view name = name_of(*each.call);
    if (name.starts_with(kEnginePrefix)) name.remove_prefix(kEnginePrefix.size());
    if (name == std::exchange(outer, name) || size == text.size()) continue;
    if (size > 0) text[size++] = '\0';
    size += name.copy(text.data() + size, text.size() - size);
  }
  return quick_name_id({text.data(), size});
}

// `site` is the Python line of the launch, for which the whole stack counts.
SeenLaunch watched_launch(std::uint64_t key, std::uint32_t site) {
  const std::span<const Operator> open = t_thread.open();
  SeenLaunch launch{key, name_of_operators(open), site};
  if (const Operator* backward = innermost_backward(open)) {
    if (backward->boundary) launch.site = python_site(backward->boundary);
    launch.forward_site = backward->forward_site;
    launch.is_backward = true;
  }
  return launch;
}

// Watching costs PyTorch a third more host time, so it rests while every thread keeps to a cycle.
class Watch {
 public:
  SeenLaunch launch(std::uint64_t key, std::uint32_t site) {
    Repeats* repeats = own_repeats();
    if (repeats == nullptr) return watched_launch(key, site);
    if (is_resting_.load(std::memory_order_relaxed)) {
      if (const SeenLaunch* foretold = repeats->follow(key)) return *foretold;
      rest(false);
      return watched_launch(key, site);
    }
    const SeenLaunch launch = watched_launch(key, site);
    if (!repeats->learn(launch)) {
      streak_.store(0, std::memory_order_relaxed);
    } else if (++streak_ >= std::max(Repeats::kLeastRun, 2 * repeats->period())) {
      rest(true);
    }
    return launch;
  }

 private:
  // Null for a launch that comes after the thread's destructors.
  static Repeats* own_repeats() {
    thread_local constinit bool has_ended = false;
    struct Owner {
      ~Owner() { has_ended = true; }
      Repeats repeats;
    };
    if (has_ended) return nullptr;
    thread_local Owner owner;
    return &owner.repeats;
  }

  void rest(bool rests) {
    const std::lock_guard lock(mutex_);
    streak_ = 0;
    // Each new thread or cycle costs a launch its operators, so they must not go on for ever.
    if (rests == is_resting_ || (rests && ++rests_ > kMostRests)) return;
    is_resting_ = rests;
    watch_operators(!rests);
    if (!rests || rests_ > 1) return;
    record_notice("PyTorch's launches repeated, so later ones took their operators from that cycle",
                  std::string("set ") + wire::kOriginsVariable + "=watch to watch every operator");
  }

  static constexpr int kMostRests = 16;

  std::mutex mutex_;
  int rests_ = 0;
  std::atomic<bool> is_resting_{false};
  std::atomic<std::size_t> streak_{0};  // Of launches that were foretold, on any thread.
};

// Not one for each process: a forked child inherits PyTorch's callbacks as they are.
constinit Watch g_watch;

}  // namespace

bool start_origins() {
  if (base::environment(wire::kOriginsVariable) == "0") return false;
  g_may_rest = base::environment(wire::kOriginsVariable) != "watch" &&
               launch_selection_from_environment().sampled;
  const bool has_python = find_python();
  look_for_torch();
  return g_is_on = has_python || g_torch == TorchState::observed;
}

void record_origin(std::uint64_t call, const char* kernel) {
  if (!g_is_on) return;
  const std::uint32_t site = python_site({});
  const std::uint64_t key = key_of(base::hash64(kernel != nullptr ? kernel : ""), site);
  const bool may_rest = g_may_rest && g_torch == TorchState::observed;
  const SeenLaunch launch = may_rest ? g_watch.launch(key, site) : watched_launch(key, site);
  wire::OriginRecord origin{call, launch.operators};
  origin.site = launch.site;
  origin.forward_site = launch.forward_site;
  if (launch.is_backward) origin.backward_thread = thread_id();
  if (origin.operators != 0 || origin.site != 0) write(origin);
  look_for_late_torch(origin.site);
}

}  // namespace warpglass::agent::names

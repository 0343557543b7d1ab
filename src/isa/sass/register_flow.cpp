#include "isa/sass/register_flow.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "isa/sass/decode.h"
#include "isa/sass/signals.h"

namespace warpglass::sass {
namespace {

constexpr int kScoreboards = 6;
// A result of fixed latency is in its register after this many cycles.
constexpr int kLongestFixedLatency = 12;

// The blocks, joined through calls and returns too. Further nodes hold no code: one for each
// function that gathers its returns, and one each way for calls by pointer.
struct Graph {
  explicit Graph(const Kernel& kernel) {
    const std::size_t first_return = kernel.blocks.size();
    const std::size_t pointer_call = first_return + kernel.functions.size();
    const std::size_t pointer_return = pointer_call + 1;
    next.resize(pointer_return + 1);
    previous.resize(next.size());
    for (const Edge& edge : kernel.edges) {
      const Block& from = kernel.blocks[edge.from];
      if (edge.kind == EdgeKind::ret) join(edge.from, first_return + from.function);
      if (!edge.to) continue;
      join(edge.from, *edge.to);
      if (from.callee) join(first_return + *from.callee, *edge.to);
      if (from.calls_by_pointer) join(pointer_return, *edge.to);
    }
    for (const Block& block : kernel.blocks) {
      if (block.callee) join(block.id, kernel.functions[*block.callee].entry);
      if (block.calls_by_pointer) join(block.id, pointer_call);
    }
    for (FunctionId id = 0; id < kernel.functions.size(); ++id) {
      if (!kernel.functions[id].is_called_by_pointer) continue;
      join(pointer_call, kernel.functions[id].entry);
      join(first_return + id, pointer_return);
    }
  }

  void join(std::size_t from, std::size_t to) {
    next[from].push_back(to);
    previous[to].push_back(from);
  }

  std::vector<std::vector<std::size_t>> next;
  std::vector<std::vector<std::size_t>> previous;
};

// Memory beyond the core, and copies that run on their own, take hundreds of cycles.
bool takes_long(const Statement& statement) {
  static const std::set<std::string, std::less<>> quick = {
      "F2F", "F2I", "FLO", "I2F", "LDC", "LDS", "LDSM", "MUFU", "POPC", "S2R", "S2UR", "SHFL"};
  return !quick.contains(statement.opcode) && !statement.opcode.starts_with("ST");
}

// The instructions that may still be running, on any path to one place.
class InFlight {
 public:
  explicit InFlight(const RegisterSet& owned) : owned_(owned) {}

  void run(const Statement& statement, const RegisterUse& use, const Generation& generation) {
    finish_before(statement, use);
    const Latency latency = latency_of(statement, generation);
    if (latency == Latency::slow || latency == Latency::slow_or_varying) {
      computing_ |= use.may_read | use.may_write;
      computing_cycles_ = kLongestComputation;
    }
    if (use.is_late && latency != Latency::slow) start(statement, use);
    computing_cycles_ = std::max(0, computing_cycles_ - statement.word.stall_cycles());
    if (computing_cycles_ == 0) computing_.reset();

    owned_ |= use.named;
    if (statement.opcode == "USETMAXREG" && statement.has("DEALLOC")) {
      const auto count = std::strtol(statement.operands.back().c_str(), nullptr, 0);
      owned_ &= registers_below(static_cast<int>(count) - kReservedRegisters);
    }
  }

  void merge(const InFlight& other) {
    for (int board = 0; board < kScoreboards; ++board) {
      boards_[board].registers |= other.boards_[board].registers;
      boards_[board].delay = std::max(boards_[board].delay, other.boards_[board].delay);
    }
    for (const auto& [opcode, queue] : other.queues_) {
      queues_[opcode].unread |= queue.unread;
      queues_[opcode].unwritten |= queue.unwritten;
    }
    computing_ |= other.computing_;
    computing_cycles_ = std::max(computing_cycles_, other.computing_cycles_);
    owned_ &= other.owned_;
  }

  RegisterState state() const {
    RegisterState state{owned_ | all_predicates()};
    for (const auto& [opcode, queue] : queues_) state.settled &= ~(queue.unread | queue.unwritten);
    state.quiet = state.settled & ~computing_;
    state.is_computing = computing_.any();
    for (const Board& board : boards_) state.quiet &= ~board.registers;
    const auto idlest = std::min_element(boards_.rbegin(), boards_.rend(),
                                         [](auto& a, auto& b) { return a.delay < b.delay; });
    state.idlest = static_cast<Scoreboard>(boards_.rend() - idlest - 1);
    return state;
  }

  bool operator==(const InFlight&) const = default;

 private:
  struct Board {
    RegisterSet registers;
    int delay = 0;  // How long a wait may take: 0 is not at all.

    bool operator==(const Board&) const = default;
  };

  // Instructions of one opcode run in order, so the compiler may give only the last a scoreboard.
  struct Queue {
    RegisterSet unread;
    RegisterSet unwritten;

    bool operator==(const Queue&) const = default;
  };

  // Where the kernel uses a register again, the compiler has made sure that it may.
  void finish_before(const Statement& statement, const RegisterUse& use) {
    for (int board = 0; board < kScoreboards; ++board) {
      if ((statement.word.awaited() >> board & 1) != 0) boards_[board] = {};
      boards_[board].registers &= ~use.overwrites;
    }
    for (auto& [opcode, queue] : queues_) {
      queue.unread &= ~use.overwrites;
      queue.unwritten &= ~(use.overwrites | use.named);
    }
    computing_ &= ~use.overwrites;
  }

  void start(const Statement& statement, const RegisterUse& use) {
    Queue& queue = queues_[statement.opcode];
    queue.unread |= use.may_read & ~all_predicates();
    queue.unwritten |= use.may_write;
    const auto tie = [&](Scoreboard scoreboard, RegisterSet& registers) {
      if (static_cast<int>(scoreboard) >= kScoreboards) return;
      Board& board = boards_[static_cast<int>(scoreboard)];
      board.registers |= std::exchange(registers, {});
      board.delay = std::max(board.delay, takes_long(statement) ? 2 : 1);
    };
    tie(statement.word.read_scoreboard(), queue.unread);
    tie(statement.word.result_scoreboard(), queue.unread);
    tie(statement.word.result_scoreboard(), queue.unwritten);
  }

  std::array<Board, kScoreboards> boards_{};
  std::map<std::string_view, Queue> queues_;  // By opcode: what has no scoreboard yet.
  RegisterSet computing_;
  int computing_cycles_ = 0;
  RegisterSet owned_;  // A warp may give registers back, and a use proves that it has one.
};

class Tracer {
 public:
  Tracer(const Kernel& kernel, const Listing& listing, int end, int arguments_end)
      : kernel_(kernel),
        statements_(listing.statements),
        generation_(listing.generation),
        graph_(kernel),
        end_(end),
        uses_(statements_.begin(), statements_.end()) {
    const RegisterSet all = registers_below(end) | all_predicates();
    states_.assign(statements_.size(), {all, all, all});  // As for code that cannot be reached.
    for (const Block& block : kernel.blocks) {
      if (!block.calls_outside) continue;
      uses_[statements_of(block.id).second - 1].may_read |= registers_below(arguments_end);
    }
  }

  std::vector<RegisterState> trace() {
    const std::vector<std::optional<InFlight>> in_flight = in_flight_at_starts();
    const std::vector<RegisterSet> live = live_at_ends();
    for (const Block& block : kernel_.blocks) {
      const auto [first, end] = statements_of(block.id);
      InFlight running = in_flight[block.id].value();
      for (std::size_t index = first; index < end; ++index) {
        states_[index] = running.state();
        running.run(statements_[index], uses_[index], generation_);
      }
      RegisterSet needed = live[block.id];
      for (std::size_t index = end; index-- > first;) {
        needed = live_before(index, needed);
        states_[index].free = states_[index].quiet & ~needed & ~just_written(index);
      }
    }
    unite_collectives();
    states_[0].is_first = true;
    return std::move(states_);
  }

 private:
  // As the first and the end.
  std::pair<std::size_t, std::size_t> statements_of(std::size_t node) const {
    if (node >= kernel_.blocks.size()) return {};
    const Block& block = kernel_.blocks[node];
    const std::size_t first = statement_index(kernel_.instructions[block.first]);
    return {first, first + block.size};
  }

  RegisterSet live_before(std::size_t index, const RegisterSet& after) const {
    return (after & ~uses_[index].overwrites) | uses_[index].may_read;
  }

  // A result that nothing reads could still land on top of a probe's.
  RegisterSet just_written(std::size_t index) const {
    RegisterSet written;
    for (int cycles = 0; index-- > 0;) {
      cycles += statements_[index].word.stall_cycles();
      if (cycles >= kLongestFixedLatency) break;
      written |= uses_[index].may_write;
    }
    return written;
  }

  std::vector<std::optional<InFlight>> in_flight_at_starts() const {
    std::vector<std::optional<InFlight>> starts(graph_.next.size());
    starts[0] = InFlight(registers_below(end_));
    for (std::set<std::size_t> pending = {0}; !pending.empty();) {
      const std::size_t node = pending.extract(pending.begin()).value();
      InFlight running = starts[node].value();
      const auto [first, end] = statements_of(node);
      for (std::size_t index = first; index < end; ++index) {
        running.run(statements_[index], uses_[index], generation_);
      }
      for (const std::size_t next : graph_.next[node]) {
        InFlight merged = running;
        if (starts[next]) merged.merge(*starts[next]);
        if (starts[next] != merged) pending.insert(next);
        starts[next] = merged;
      }
    }
    return starts;
  }

  std::vector<RegisterSet> live_at_ends() const {
    std::vector<RegisterSet> ends(graph_.next.size());
    std::set<std::size_t, std::greater<>> pending;
    for (std::size_t node = 0; node < ends.size(); ++node) pending.insert(node);
    while (!pending.empty()) {
      const std::size_t node = pending.extract(pending.begin()).value();
      RegisterSet live = ends[node];
      const auto [first, end] = statements_of(node);
      for (std::size_t index = end; index-- > first;) live = live_before(index, live);
      for (const std::size_t previous : graph_.previous[node]) {
        if ((live & ~ends[previous]).any()) pending.insert(previous);
        ends[previous] |= live;
      }
    }
    return ends;
  }

  // Lanes that entered any of these sequences may be running any other.
  void unite_collectives() {
    std::vector<std::size_t> inside;
    for (const Block& block : kernel_.blocks) {
      const auto [first, end] = statements_of(block.id);
      if (statements_[end - 1].opcode != "ENDCOLLECTIVE") continue;
      for (std::size_t index = first; index < end; ++index) inside.push_back(index);
    }
    if (inside.empty()) return;
    RegisterState common = states_[inside[0]];
    for (const std::size_t index : inside) {
      common.settled &= states_[index].settled;
      common.quiet &= states_[index].quiet;
      common.free &= states_[index].free;
      common.is_computing = common.is_computing || states_[index].is_computing;
    }
    for (const std::size_t index : inside) states_[index] = common;
  }

  const Kernel& kernel_;
  const std::vector<Statement>& statements_;
  const Generation& generation_;
  Graph graph_;
  int end_;
  std::vector<RegisterUse> uses_;  // By statement.
  std::vector<RegisterState> states_;
};

}  // namespace

std::vector<RegisterState> trace_registers(const Kernel& kernel, const Listing& listing, int end,
                                           int arguments_end) {
  return Tracer(kernel, listing, end, arguments_end).trace();
}

}  // namespace warpglass::sass

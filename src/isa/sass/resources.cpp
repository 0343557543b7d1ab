#include "isa/sass/resources.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "isa/sass/decode.h"
#include "isa/sass/loops.h"
#include "isa/sass/relocations.h"

namespace warpglass::sass {
namespace {

constexpr int kMostRegisters = 255;
// The driver's functions take their arguments below this register, and leave the uniform registers
// from this one on as they found them.
constexpr int kDriverArgumentsEnd = 24;
constexpr int kFirstPreservedUniform = 36;
// Below these, a probe that is dear when it runs beats a register, or a byte of one, that every
// warp must clear and flush.
constexpr double kRareFrequency = 0.05;
constexpr double kRareFrequencyForByte = 0.002;
// In memory, a span takes about this many times the instructions of a count.
constexpr double kSpanSaving = 10;
constexpr double kHotFrequency = 1.5;
// Frequencies are guesses: many loops run once, and a path with long odds may be the usual one.
constexpr double kTrustInFrequency = 0.4;
// In a loop of this many cycles, a warp's lanes need over 8 s to pass 2^32. That is as long as one
// lane needs in the shortest loop, and the collector warns of launches that last so long.
constexpr int kLongLoopCycles = 128;
constexpr int kUniformProbeCycles = 14;

// The highest register count that lets as many warps share a core as `registers` does. A quarter
// of a core has 512 registers a lane, in steps of 8.
int same_occupancy_limit(int registers, const Generation& generation) {
  const int warps = std::min(generation.warps_in_quarter, 512 / ((registers + 7) / 8 * 8));
  return std::min(kMostRegisters, 512 / warps / 8 * 8);
}

// What the kernel's own code touches of the state that a warp's lanes share.
struct Usage {
  explicit Usage(const Listing& listing) {
    for (const Statement& statement : listing.statements) add(statement);
  }

  void add(const Statement& statement) {
    // An operand names only the first register of a vector.
    const int others = statement.opcode == "LDCU" && statement.has("128") ? 3 : 1;
    for (const int first : statement.registers("UR")) {
      for (int index = first; index <= (first | others); ++index) uniforms.set(index);
    }
    for (const int index : statement.registers("UP")) uniform_predicates.set(index);
    for (const int index : statement.registers("B")) barriers.set(index);
    if (statement.has_uniform_guard()) uniform_predicates.set(statement.word.guard().index);
    for (const std::string& operand : statement.operands) {
      if (operand == "UPR") uniform_predicates.set();
    }
    changes_register_count = changes_register_count || statement.opcode == "USETMAXREG";
  }

  RegisterSet uniforms;
  std::bitset<8> uniform_predicates;
  std::bitset<16> barriers;
  bool changes_register_count = false;
};

template <std::size_t kSize>
std::optional<std::uint8_t> last_free(const std::bitset<kSize>& used, int count) {
  while (count-- > 0) {
    if (!used[count]) return count;
  }
  return std::nullopt;
}

// Hands out the lowest free registers of one file.
class Pool {
 public:
  explicit Pool(const RegisterSet& free) : free_(free) {}

  std::optional<std::uint8_t> take(int size = 1) {
    for (int index = 0; index + size <= kMostRegisters; index += size) {
      if (!free_[index] || !free_[index + size - 1]) continue;
      free_.reset(index).reset(index + size - 1);
      top_ = std::max(top_, index + size);
      return index;
    }
    return std::nullopt;
  }

  void keep_only(const RegisterSet& registers) { free_ &= registers; }
  int top() const { return top_; }

 private:
  RegisterSet free_;
  int top_ = 0;
};

std::optional<FlushScratch> take_flush_scratch(Pool& pool) {
  bool enough = true;
  const auto take = [&](int size) {
    const std::optional<std::uint8_t> index = pool.take(size);
    enough = enough && index;
    return static_cast<Reg>(index.value_or(0));
  };
  const FlushScratch scratch{take(2), take(2), take(2), take(1), take(1), {take(1), take(1)}};
  return enough ? std::optional(scratch) : std::nullopt;
}

// The instruction beside the probe; only that of a condition or an edge has a guard to test.
const Instruction& instruction_at(const Kernel& kernel, const isa::Counter& counter) {
  if (counter.site == isa::Site::condition || counter.site == isa::Site::instruction) {
    return kernel.instructions[counter.id];
  }
  if (counter.site == isa::Site::entry) return kernel.instructions[0];
  const bool on_edge = counter.site == isa::Site::edge;
  const BlockId block = on_edge ? kernel.edges[counter.id].from : counter.id;
  return kernel.instructions_of(kernel.blocks[block]).back();
}

// The one that the kernel waits for last, if at all.
Scoreboard latest_scoreboard(const Listing& listing) {
  std::uint8_t unused = kAllScoreboards;
  for (const Statement& statement : listing.statements) {
    if ((unused & ~statement.word.awaited()) == 0) break;
    unused &= ~statement.word.awaited();
  }
  return static_cast<Scoreboard>(std::bit_width(unused) - 1);
}

// What a kernel leaves to its counters.
struct Room {
  Room(const CubinKernel& cubin, const Kernel& kernel, const Listing& listing)
      : usage(listing),
        loops(kernel, listing),
        own_end(static_cast<int>(cubin.registers) - kReservedRegisters) {
    const Generation& generation = listing.generation;
    const bool calls_foreign = cubin.outside_calls == OutsideCalls::foreign;
    // A kernel that trades registers between its warps has planned for their total.
    end = usage.changes_register_count
              ? own_end
              : same_occupancy_limit(static_cast<int>(cubin.registers), generation) -
                    kReservedRegisters;
    states = trace_registers(kernel, listing, end,
                             calls_foreign ? own_end : std::min(own_end, kDriverArgumentsEnd));
    at_exits = registers_below(end);
    for (const Instruction& instruction : kernel.instructions) {
      if (instruction.opcode != "EXIT") continue;
      const RegisterState& state = states[statement_index(instruction)];
      at_exits &= state.settled;
      computes_at_exits = computes_at_exits || state.is_computing;
    }
    uniforms = registers_below(generation.uniform_registers) & ~usage.uniforms;
    if (cubin.outside_calls <= OutsideCalls::fatal) {
      spare = registers_below(end) & ~registers_below(own_end);
      keeps_uniform_predicates = true;
    } else if (calls_foreign || !generation.has_run) {
      uniforms.reset();
    } else {
      uniforms &= ~registers_below(kFirstPreservedUniform);
    }
  }

  Usage usage;
  Loops loops;
  int own_end;
  int end;  // Of the lane registers that a warp of the twin may start with.
  std::vector<RegisterState> states;
  RegisterSet at_exits;  // For the flush.
  bool computes_at_exits = false;
  RegisterSet spare;                      // Lane registers that nothing else ever touches.
  RegisterSet uniforms;                   // Likewise.
  bool keeps_uniform_predicates = false;  // No code that we cannot see may change them.
};

class Allocator {
 public:
  Allocator(const Kernel& kernel, const Listing& listing, const Room& room)
      : kernel_(kernel),
        listing_(listing),
        room_(room),
        lane_pool_(room.at_exits | room.spare),
        uniform_pool_(room.uniforms),
        uniform_predicates_(room.usage.uniform_predicates) {}

  Resources allocate(std::span<const isa::Counter> counters, const isa::Recording& recording,
                     bool keeps_shard) {
    take_for(recording);
    if (const auto index = keeps_shard ? uniform_pool_.take(2) : std::nullopt) {
      resources_.shard = static_cast<UReg>(*index);
    }
    resources_.in_registers = take_scratch(isa::has_whole_warps(counters));
    if (resources_.whole_warps) resources_.partings = find_partings(kernel_, listing_);
    lane_pool_.keep_only(room_.spare);
    const std::vector<std::size_t> order = by_worth(counters);
    for (const std::size_t index : order) resources_.homes.push_back(home_for(counters[index]));
    assign_slots();
    const std::vector<Home> hottest_first = resources_.homes;
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
      resources_.homes[order[rank]] = hottest_first[rank];
    }
    resources_.top = room_.own_end;
    if (std::any_of(resources_.homes.begin(), resources_.homes.end(),
                    std::mem_fn(&Home::in_register))) {
      resources_.top = std::max(room_.own_end, lane_pool_.top());
    } else {
      resources_.in_registers.reset();
    }
    return std::move(resources_);
  }

 private:
  void take_for(const isa::Recording& recording) {
    resources_.scope = recording.scope;
    if (recording.lifetimes && listing_.generation.encoding >= Encoding::hopper) {
      if (const auto index = uniform_pool_.take(2))
        resources_.start_of_life = static_cast<UReg>(*index);
    }
    if (recording.sites.empty() || !room_.keeps_uniform_predicates) return;
    if (const auto index = last_free(uniform_predicates_, Pred::kTrue)) {
      uniform_predicates_.set(*index);
      resources_.makes_records = Pred{*index};
    }
  }

  std::optional<RegisterScratch> take_scratch(bool for_whole_warps) {
    const auto first = uniform_pool_.take();
    const auto second = uniform_pool_.take();
    const auto predicate = last_free(uniform_predicates_, Pred::kTrue);
    const auto barrier = last_free(room_.usage.barriers, 16);
    if (for_whole_warps) {
      const std::uint8_t other = last_free(uniform_predicates_, predicate.value()).value();
      resources_.whole_warps = {static_cast<UReg>(first.value()), {*predicate}, {other}};
    }
    auto flush = take_flush_scratch(lane_pool_);
    if (!first || !second || !barrier || !flush) return std::nullopt;
    flush->may_be_computing = room_.computes_at_exits;
    return RegisterScratch{{static_cast<UReg>(*first), static_cast<UReg>(*second)},
                           predicate ? std::optional(Pred{*predicate}) : std::nullopt,
                           *barrier,
                           *flush};
  }

  bool counts_exit(const isa::Counter& counter) const {
    return counter.site == isa::Site::edge && kernel_.edges[counter.id].kind == EdgeKind::exit;
  }

  // Whether one lane can pass more than once. Any collective sequence may stand in for another.
  bool repeats(const isa::Counter& counter) const {
    const Block& block = kernel_.blocks[instruction_at(kernel_, counter).block];
    return !counts_exit(counter) && counter.site != isa::Site::entry &&
           (counter.in_loop || block.function != 0 ||
            kernel_.instructions_of(block).back().opcode == "ENDCOLLECTIVE");
  }

  // The kind of uniform home that is large enough.
  Home::Kind uniform_kind(const isa::Counter& counter) const {
    if (counter.unit == isa::Unit::cycles) return Home::Kind::uniform_pair;
    if (!repeats(counter)) return Home::Kind::uniform_byte;
    const bool wide = counter.unit == isa::Unit::lanes &&
                      room_.loops.may_repeat_within(instruction_at(kernel_, counter).block,
                                                    kLongLoopCycles - kUniformProbeCycles);
    return wide ? Home::Kind::uniform_pair : Home::Kind::uniform_register;
  }

  // The indices of the counters, first those that save most for each byte of a register.
  std::vector<std::size_t> by_worth(std::span<const isa::Counter> counters) const {
    std::vector<double> worth;
    for (const isa::Counter& counter : counters) {
      const Home::Kind kind = uniform_kind(counter);
      const int bytes = kind == Home::Kind::uniform_byte   ? 1
                        : kind == Home::Kind::uniform_pair ? 8
                                                           : 4;
      const double heat = room_.loops.heat_factor(instruction_at(kernel_, counter).block);
      const double saving = counter.unit == isa::Unit::cycles ? kSpanSaving : 1;
      worth.push_back(std::pow(counter.frequency, kTrustInFrequency) * heat * saving / bytes);
    }
    std::vector<std::size_t> order(counters.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return worth[a] > worth[b]; });
    return order;
  }

  Home::Use use_of(const isa::Counter& counter) const {
    const Instruction& instruction = instruction_at(kernel_, counter);
    const bool in_whole_copy =
        counter.site == isa::Site::condition
            ? resources_.whole_warps && kernel_.blocks[instruction.block].function == 0
            : counter.unit == isa::Unit::whole_warps &&
                  (counter.site == isa::Site::block || counter.site == isa::Site::edge);
    if (in_whole_copy) return Home::Use::always;
    return counts_exit(counter) && instruction.guard ? Home::Use::at_early_exits
                                                     : Home::Use::in_general_copy;
  }

  bool stays_zero(const isa::Counter& counter, const Statement& statement) const {
    if (counter.site == isa::Site::departure) return !resources_.partings[counter.id].is_possible();
    if (counter.unit == isa::Unit::splits && statement.has_uniform_guard()) return true;
    return counter.site == isa::Site::condition && statement.word.guard().is_never();
  }

  Home home_for(const isa::Counter& counter) {
    const Home::Use use = use_of(counter);
    Home home = take_home(counter, use);
    // Only bytes are flushed apart at early exits.
    const bool is_late_word =
        use == Home::Use::at_early_exits && home.kind != Home::Kind::uniform_byte;
    home.use = is_late_word ? Home::Use::in_general_copy : use;
    return home;
  }

  Home take_home(const isa::Counter& counter, Home::Use use) {
    const Instruction& instruction = instruction_at(kernel_, counter);
    const Statement& statement = listing_.statements[statement_index(instruction)];
    if (stays_zero(counter, statement)) return {};
    if (counter.unit == isa::Unit::cycles) return take_span_home(counter);
    const double rare = repeats(counter) ? kRareFrequency : kRareFrequencyForByte;
    if (!resources_.in_registers || counter.frequency < rare) return {Home::Kind::memory};

    const bool votes =
        counter.unit == isa::Unit::splits ||
        (counter.unit == isa::Unit::warps && counts_exit(counter) && is_early_exit(statement));
    if (votes && !resources_.in_registers->uniform_predicate) return {Home::Kind::memory};

    // A lane register has the cheapest probe and the dearest flush. Only uniform instructions can
    // test a uniform guard.
    const bool lanes = counter.unit == isa::Unit::lanes;
    const bool uniform_guard = counter.site != isa::Site::block && statement.has_uniform_guard();
    if (lanes && counter.frequency > kHotFrequency && !uniform_guard &&
        listing_.generation.sums_over_lanes) {
      if (const auto index = lane_pool_.take()) {
        resources_.lane_homes.set(*index);
        return {Home::Kind::lane_register, *index};
      }
    }
    if (!repeats(counter)) return take_byte(use);
    const Home::Kind kind = uniform_kind(counter);
    const auto index = uniform_pool_.take(kind == Home::Kind::uniform_pair ? 2 : 1);
    return index ? Home{kind, *index} : Home{Home::Kind::memory};
  }

  // A lane register has the cheapest probe and the dearest flush. One in memory is dearer by far.
  Home take_span_home(const isa::Counter& counter) {
    if (!resources_.in_registers || counter.frequency < kRareFrequencyForByte) {
      return {Home::Kind::memory};
    }
    if (repeats(counter) && listing_.generation.sums_over_lanes) {
      if (const auto scratch = resources_.clock ? std::nullopt : lane_pool_.take()) {
        resources_.clock = static_cast<Reg>(*scratch);
      }
      if (const auto index = lane_pool_.take()) {
        resources_.lane_homes.set(*index);
        return {.kind = Home::Kind::lane_register, .index = *index, .is_signed = true};
      }
    }
    if (const auto first = resources_.span_starts ? std::nullopt : uniform_pool_.take(2)) {
      resources_.span_starts = {static_cast<UReg>(*first), static_cast<UReg>(*first + 1)};
    }
    const auto index = uniform_pool_.take(2);
    return index ? Home{Home::Kind::uniform_pair, *index} : Home{Home::Kind::memory};
  }

  Home take_byte(Home::Use use) {
    Home& last = last_byte_[use];
    if (last.in_register() && last.byte + 1U < kBytesInPair) {
      ++last.byte;
    } else if (const auto index = uniform_pool_.take(2)) {
      last = {Home::Kind::uniform_byte, *index};
    } else {
      return {Home::Kind::memory};
    }
    return last;
  }

  // Words, then bytes, then memory; each in the order of their uses, so that no flush has gaps.
  void assign_slots() {
    using enum Home::Use;
    std::uint32_t next = 0;
    for (const Home::Use use : {always, in_general_copy}) {
      for (Home& home : resources_.homes) {
        if (home.in_register() && home.kind != Home::Kind::uniform_byte && home.use == use)
          home.slot = next++;
      }
    }
    next = (next + kSlotsInSector - 1) / kSlotsInSector * kSlotsInSector;
    for (const Home::Use use : {always, in_general_copy, at_early_exits}) {
      std::uint32_t sector_start = 0;
      for (Home& home : resources_.homes) {
        if (home.kind != Home::Kind::uniform_byte || home.use != use) continue;
        if (home.byte == 0) sector_start = std::exchange(next, next + kSlotsInSector);
        home.slot = sector_start + home.byte / 2;
      }
    }
    const std::uint32_t unused = next++;
    for (Home& home : resources_.homes) {
      if (!home.in_register()) home.slot = home.kind == Home::Kind::memory ? next++ : unused;
    }
  }

  const Kernel& kernel_;
  const Listing& listing_;
  const Room& room_;
  Pool lane_pool_;
  Pool uniform_pool_;
  std::bitset<8> uniform_predicates_;    // Those in use.
  std::map<Home::Use, Home> last_byte_;  // Each use has registers of its own.
  Resources resources_;
};

}  // namespace

bool has_room_for_whole_warps(const CubinKernel& cubin, const Listing& listing) {
  // The second copy gets no relocations, and a callee that we cannot see may change predicates.
  const bool stands_alone = relocations_of(cubin.elf, cubin.parts[0].section).empty() &&
                            cubin.outside_calls <= OutsideCalls::fatal;
  const Usage usage(listing);
  const RegisterSet uniforms =
      registers_below(listing.generation.uniform_registers) & ~usage.uniforms;
  const std::size_t predicates = (~usage.uniform_predicates).reset(Pred::kTrue).count();
  return listing.generation.has_run && stands_alone && uniforms.count() >= 4 && predicates >= 2;
}

Resources allocate(const CubinKernel& cubin, const Kernel& kernel, const Listing& listing,
                   std::span<const isa::Counter> counters, const isa::Recording& recording) {
  Room room(cubin, kernel, listing);
  Resources resources = Allocator(kernel, listing, room).allocate(counters, recording, false);
  double probes_in_memory = 0;
  for (std::size_t index = 0; index < counters.size(); ++index) {
    if (resources.homes[index].kind == Home::Kind::memory)
      probes_in_memory += counters[index].frequency;
  }
  // Finding the shard once costs every warp about as much as one probe.
  if (probes_in_memory > 1 && listing.generation.encoding >= Encoding::hopper)
    resources = Allocator(kernel, listing, room).allocate(counters, recording, true);
  // Other probes might borrow its registers.
  if (resources.start_of_life && counters.empty() && recording.sites.empty()) {
    if (const auto index = Pool(room.spare).take(2)) {
      resources.lifetime_slots = {static_cast<Reg>(*index), latest_scoreboard(listing)};
    }
  }
  resources.end = room.end;
  resources.stack = find_stack(listing);
  resources.states = std::move(room.states);
  return resources;
}

}  // namespace warpglass::sass

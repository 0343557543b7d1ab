#include "isa/sass/record_probe.h"

#include <cstddef>

#include "isa/sass/operands.h"
#include "isa/sass/warp_identity.h"
#include "wire/probe_buffer.h"

namespace warpglass::sass {
namespace {

using wire::ProbeControl;

constexpr std::uint32_t kRecordWordBytes = 8;
constexpr std::uint32_t kHalfBytes = 4;
constexpr std::uint32_t kDataOffset = wire::kControlBytes;
constexpr Pred kNever{Pred::kTrue, true};

// Three pairs of registers.
struct Scratch {
  explicit Scratch(BorrowedRegisters& borrowed)
      : b(borrowed.take(2)), c(borrowed.take(2)), d(borrowed.take(2)) {}

  IndexScratch for_index() const { return {b, high_half(b), c, high_half(c), d}; }

  Reg b;
  Reg c;
  Reg d;
};

Pred narrow_to_recorded(Steps& steps, const Plan& plan, Reg control, Pred within, Pred to,
                        const Scratch& scratch) {
  plan.buffer.find_control(steps, control, scratch.b);
  within = narrow_to_scope(steps, plan.recording.scope, within, to, scratch.b);
  return narrow_to_sample(steps, control, within, to, scratch.for_index());
}

class RecordWriter {
 public:
  RecordWriter(PartWriter& part, const Spot& spot, std::uint32_t number, const Statement& statement)
      : part_(part),
        plan_(part.plan()),
        number_(number),
        site_(plan_.recording.sites[number]),
        statement_(statement),
        may_jump_(spot.may_jump),
        steps_(spot.steps(part)),
        borrowed_(spot.borrow(part)),
        place_(borrowed_.take(2)),
        r_(borrowed_),
        clock_(site_.clock ? borrowed_.take(2) : Reg::zero),
        mask_(borrowed_.take(1)),
        passes_(borrowed_.take_predicate()),
        leads_(borrowed_.take_predicate()),
        fits_(borrowed_.take_predicate()) {
    if (site_.address) {
      const Instruction& instruction = plan_.kernel.instructions[site_.id];
      address_ = address_of(statement, instruction.accesses.at(site_.access)).value();
    }
    if (site_.value || site_.test_mask != 0) value_ = value_of(statement).value();
  }

  void write(std::optional<Reg> held_address) {
    Assembler& out = part_.out();
    const Label done = out.new_label();
    borrowed_.save(out);
    if (site_.clock) steps_.compute(op::read_clock_wide(clock_));
    test_guards();
    if (site_.test_mask != 0) {
      test_value();
      skip_unless_any_passes(done);
    }
    narrow_to_recorded(steps_, plan_, place_, passes_, passes_, r_);
    // Other lanes of the warp may join at a jump, so the mask is taken after the last one.
    skip_unless_any_passes(done);
    steps_.test(op::ballot(mask_, passes_));
    reserve();
    write_header();
    write_lanes(held_address);
    steps_.finish();
    out.place(done);
    borrowed_.restore(out);
    part_.make_room_for(borrowed_);
  }

 private:
  std::uint32_t header_words() const { return wire::kRecordHeaderWords + (site_.clock ? 1 : 0); }

  void narrow(Pred predicate, Pred condition) {
    if (!condition.is_always()) steps_.test(op::copy_predicate(predicate, kNever).when(!condition));
  }

  void test_guards() {
    const bool is_guarded = site_.place == Place::instruction || site_.place == Place::exit;
    const Pred guard = is_guarded ? statement_.word.guard() : Pred{};
    steps_.test(is_guarded && statement_.has_uniform_guard()
                    ? op::copy_uniform_predicate(passes_, guard)
                    : op::copy_predicate(passes_, guard));
    if (site_.place == Place::exit) narrow(passes_, statement_.word.condition());
    if (site_.address) narrow(passes_, address_.condition);
  }

  // Leaves 0 in `to` just where the bits of `from` under the mask are those wanted.
  void compare_bits(Reg to, Reg from, std::uint64_t mask, std::uint64_t bits) {
    steps_.compute(op::bit_and(to, from, static_cast<std::uint32_t>(mask)));
    steps_.compute(op::add(to, to, -static_cast<std::uint32_t>(bits)));
  }

  void test_value() {
    const std::uint32_t bits = 8 * value_.shape.element_bytes();
    const std::uint64_t mask = site_.test_mask & ~std::uint64_t{0} >> (64 - bits);
    if ((site_.test_bits & ~mask) != 0) return narrow(passes_, kNever);
    const Pred all_fail = leads_;
    for (std::uint32_t element = 0; element < value_.shape.width; ++element) {
      const std::uint32_t word = element * bits / 32;
      const std::uint32_t shift = element * bits % 32;
      compare_bits(r_.b, value_.word(word), mask << shift, site_.test_bits << shift);
      if (bits == 64) {
        compare_bits(r_.c, value_.word(word + 1), mask >> 32, site_.test_bits >> 32);
        steps_.compute(op::bit_or(r_.b, r_.b, r_.c));
      }
      steps_.test(op::compare(all_fail, r_.b, Comparison::unequal, 0)
                      .and_when(element == 0 ? Pred{} : all_fail));
    }
    narrow(passes_, !all_fail);
  }

  // It only saves time: with an empty mask no lane leads, and nothing is written.
  void skip_unless_any_passes(Label done) {
    if (!may_jump_) return;
    steps_.test(op::any_lane_passes(leads_, passes_));
    part_.out().emit(op::branch().when(!leads_), done);
  }

  // Moves `place_` from the control to the record, less kDataOffset. If that does not fit, no
  // lane passes any more.
  void reserve() {
    const Reg words = r_.b;
    const Reg start = r_.c;
    const Reg end = r_.d;
    const Reg leader = high_half(r_.d);
    choose_leader(steps_, leads_, mask_, leader, words);
    steps_.request(op::count_bits(words, mask_));
    steps_.compute(op::multiply_add(words, words, site_.lane_words(plan_.kernel), Reg::zero));
    steps_.compute(op::add(words, words, header_words()));
    steps_.compute(op::mov(high_half(words), 0));
    steps_.fetch(op::load(end, place_, offsetof(ProbeControl, end)));
    steps_.fetch(
        op::fetch_and_add_wide(start, place_, offsetof(ProbeControl, cursor), words).when(leads_));
    steps_.request(op::read_lane(start, start, leader));
    steps_.request(op::read_lane(high_half(start), high_half(start), leader));

    const Reg own_end = leader;
    steps_.compute(op::add(own_end, start, words));
    steps_.test(op::compare(fits_, high_half(start), Comparison::equal, 0));
    steps_.test(op::compare(fits_, start, Comparison::at_most, end).and_when(fits_));
    steps_.test(op::compare(fits_, own_end, Comparison::at_most, end).and_when(fits_));
    narrow(passes_, fits_);
    const Pred counts_cut = fits_;
    steps_.test(op::copy_predicate(counts_cut, !fits_));
    narrow(counts_cut, leads_);
    narrow(leads_, passes_);
    count_cut(words, counts_cut);
    steps_.compute(op::multiply_add_wide(place_, start, kRecordWordBytes));
  }

  void count_cut(Reg words, Pred counts) {
    const Reg one = r_.d;
    steps_.compute(op::mov(one, 1));
    steps_.compute(op::mov(high_half(one), 0));
    steps_.send(op::atomic_add_wide(place_, offsetof(ProbeControl, cut_words), words).when(counts));
    steps_.send(op::atomic_add_wide(place_, offsetof(ProbeControl, cut_records), one).when(counts));
  }

  void write_header() {
    const auto put = [&](std::uint32_t half, Reg value) {
      steps_.send(op::store(place_, kDataOffset + half * kHalfBytes, value).when(leads_));
    };
    steps_.compute(op::mov(r_.b, number_));
    put(0, r_.b);
    put(1, mask_);
    fetch_group(steps_, r_.for_index());
    put(2, join_index(steps_, r_.for_index()));
    const Reg warp = find_warp_in_group(steps_, r_.for_index());
    find_location(steps_, r_.c, r_.d);
    steps_.compute(op::multiply_add(warp, r_.c, 1 << 16, warp));
    put(3, warp);
    if (!site_.clock) return;
    put(4, clock_);
    put(5, high_half(clock_));
  }

  void write_lanes(std::optional<Reg> held_address) {
    if (!site_.address && !site_.value) return;
    const std::uint32_t first = kDataOffset + header_words() * kRecordWordBytes;
    const Reg rank = r_.d;
    steps_.fetch(op::read_special(rank, Special::lanes_below));
    steps_.compute(op::bit_and(rank, rank, mask_));
    steps_.request(op::count_bits(rank, rank));
    std::uint32_t rank_words = site_.lane_words(plan_.kernel);
    if (site_.address) {
      if (!held_address) compute_address(steps_, address_, r_.b, r_.c);
      steps_.compute(op::multiply_add_wide(place_, rank, kRecordWordBytes));
      steps_.send(op::store_wide(place_, first, held_address.value_or(r_.b)).when(passes_));
      if (!site_.value) return;
      steps_.request(op::count_bits(r_.c, mask_));
      steps_.compute(op::multiply_add_wide(place_, r_.c, kRecordWordBytes));
      rank_words -= 2;  // The address is not among them, and the place has moved by one already.
    }
    steps_.compute(op::multiply_add_wide(place_, rank, rank_words * kRecordWordBytes));
    for (std::uint32_t half = 0; half < value_.registers(); ++half) {
      steps_.send(op::store(place_, first + half * kHalfBytes, value_.word(half)).when(passes_));
    }
  }

  PartWriter& part_;
  const Plan& plan_;
  std::uint32_t number_;
  const isa::RecordSite& site_;
  const Statement& statement_;
  bool may_jump_;
  AddressOperand address_;
  ValueOperand value_;
  Steps steps_;
  BorrowedRegisters borrowed_;
  Reg place_;  // 64 bits.
  Scratch r_;
  Reg clock_;  // 64 bits.
  Reg mask_;
  Pred passes_;
  Pred leads_;
  Pred fits_;
};

}  // namespace

void write_record(PartWriter& part, const Spot& spot, std::uint32_t number,
                  const Statement& statement, std::optional<Reg> held_address) {
  RecordWriter(part, spot, number, statement).write(held_address);
}

void prepare_records(PartWriter& part, const Spot& spot) {
  const Plan& plan = part.plan();
  BorrowedRegisters borrowed = spot.borrow(part);
  const Reg control = borrowed.take(2);
  const Scratch scratch(borrowed);
  const Pred holds = borrowed.take_predicate();
  Steps steps = spot.steps(part);
  narrow_to_recorded(steps, plan, control, {}, holds, scratch);
  if (const auto flag = plan.resources.makes_records) steps.test(op::vote_all(*flag, holds));

  const IndexScratch index = scratch.for_index();
  fetch_group(steps, index);
  steps.test(op::compare(holds, join_index(steps, index), Comparison::equal, 0));
  const GroupSize size = {index[0], index[1], index[2]};
  fetch_group_size(steps, size);
  tell_group_size(steps, control, size, holds);
  steps.finish();
  part.make_room_for(borrowed);
}

}  // namespace warpglass::sass

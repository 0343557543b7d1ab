#include "isa/sass/watch_writer.h"

#include <algorithm>
#include <functional>

#include "isa/sass/decode.h"
#include "isa/sass/lifetime_probe.h"
#include "isa/sass/operands.h"
#include "isa/sass/record_probe.h"
#include "isa/sass/signals.h"
#include "isa/sass/span_probe.h"

namespace warpglass::sass {
namespace {

const Watch* find_watch(const Plan& plan, std::size_t index) {
  const auto found = plan.sites.watches.find(index);
  return found == plan.sites.watches.end() ? nullptr : &found->second;
}

// Lanes from other places may be running such a sequence, and must get to its end together.
bool is_in_collective(const Kernel& kernel, std::size_t index) {
  const auto instruction =
      std::partition_point(kernel.instructions.begin(), kernel.instructions.end(),
                           [&](const Instruction& each) { return statement_index(each) < index; });
  if (instruction == kernel.instructions.end()) return false;
  return kernel.instructions_of(kernel.blocks[instruction->block]).back().opcode == "ENDCOLLECTIVE";
}

RegisterSet& keep(RegisterSet& set, Reg reg) {
  return set.set(static_cast<std::size_t>(reg));
}

// Probes read the operands, but of the predicates only those that pick the lanes.
RegisterSet watched_registers(const Statement& statement) {
  const RegisterUse use(statement);
  RegisterSet watched = use.may_read | use.may_write;
  if (statement.opcode == "EXIT" || statement.opcode.starts_with("LDG")) return watched;
  watched &= ~all_predicates();
  const Pred guard = statement.word.guard();
  if (guard.index != Pred::kTrue) watched.set(kFirstPredicateBit + guard.index);
  return watched;
}

// A jump that the warp takes if it makes records.
std::optional<Word> branch_if_recording(PartWriter& part, const Spot& spot) {
  const std::optional<Pred> flag = part.plan().resources.makes_records;
  if (!flag || !spot.may_jump) return std::nullopt;
  if (part.out().generation().has_run) return op::branch_if_uniform(*flag);
  const std::optional<Pred> copy = spot.borrow(part).take_predicate_if_free();
  if (!copy) return std::nullopt;
  part.out().emit(op::copy_uniform_predicate(*copy, *flag).stall(kGuardLatency));
  return op::branch().when(*copy);
}

// In line if there is no `branch`, and otherwise only for warps that take it.
void write_detour(PartWriter& part, std::optional<Word> branch,
                  const std::function<void()>& write) {
  if (!branch) return write();
  const Label back = part.out().new_label();
  part.out().emit(*branch, part.later([&part, write, back] {
    write();
    part.out().emit(op::branch(), back);
  }));
  part.out().place(back);
}

}  // namespace

void write_entry_watch(PartWriter& part) {
  const Plan& plan = part.plan();
  const RegisterSet all = registers_below(plan.resources.end) | all_predicates();
  const Spot spot{{.settled = all, .quiet = all, .free = all, .is_first = true}};
  if (plan.recording.lifetimes) write_start_of_life(part, spot);
  if (!plan.recording.sites.empty()) prepare_records(part, spot);
  for (const std::uint32_t record : plan.sites.entry_records) {
    write_record(part, spot, record, plan.listing.statements[0]);
  }
}

WatchWriter::WatchWriter(PartWriter& part, std::size_t index)
    : part_(part),
      plan_(part.plan()),
      index_(index),
      statement_(plan_.listing.statements[index]),
      watch_(find_watch(plan_, index)) {}

void WatchWriter::write_before() {
  const bool ends_life = plan_.recording.lifetimes && statement_.opcode == "EXIT";
  if (watch_ == nullptr && !ends_life) return;
  Assembler& out = part_.out();
  out.interrupt();
  Spot spot = spot_before(index_);
  if (watch_ != nullptr) {
    write_records(watch_->records_before, spot, pause_for_operands());
    write_span_starts(part_, spot, watch_->starts);
    write_span_ends(part_, spot, watch_->ends_before);
    hold_address(spot);
    if (!watch_->around.empty()) pause_for_operands().write(out, kGuardLatency);
    write_span_starts(part_, spot, watch_->around);
  }
  if (ends_life) end_life(spot);
}

void WatchWriter::write_after() {
  if (watch_ == nullptr) return;
  const bool needs_result = !watch_->around.empty() || !watch_->records_of_result.empty();
  if (!needs_result && watch_->ends_after.empty()) return;
  Assembler& out = part_.out();
  out.interrupt();
  Spot spot = spot_before(index_ + 1);
  if (needs_result) {
    const Pause pause = pause_for_result(spot.state.idlest);
    // A scoreboard is busy only from two cycles after its instruction.
    out.emit(op::nop());
    if (!watch_->around.empty()) pause.write(out, 2);
    write_span_ends(part_, spot, watch_->around);
    write_records(watch_->records_of_result, spot, pause);
    if (holder_) holder_->restore(out);
  }
  write_span_ends(part_, spot, watch_->ends_after);
}

Spot WatchWriter::spot_before(std::size_t index) const {
  const Resources& resources = plan_.resources;
  Spot spot{resources.states[index], watched_registers(statement_)};
  spot.state.free &= ~resources.lane_homes;
  if (holder_) {
    spot.kept |= holder_->taken();
    spot.slots_in_use = holder_->slots();
  }
  spot.may_jump = !is_in_collective(plan_.kernel, index_);
  return spot;
}

// A site may have had to move ahead of its instruction.
const Statement& WatchWriter::watched_by(std::uint32_t record) const {
  const isa::RecordSite& site = plan_.recording.sites[record];
  if (site.place != Place::instruction) return statement_;
  return plan_.listing.statements[statement_index(plan_.kernel.instructions[site.id])];
}

void WatchWriter::write_records(const std::vector<std::uint32_t>& records, const Spot& spot,
                                Pause pause) {
  if (records.empty()) return;
  write_detour(part_, branch_if_recording(part_, spot), [*this, &records, spot, pause] {
    pause.write(part_.out(), kGuardLatency);
    for (const std::uint32_t record : records) {
      write_record(part_, spot, record, watched_by(record), held_address_);
    }
  });
}

// Only loads and atomics have both an address and a result, and each of them just one address.
void WatchWriter::hold_address(Spot& spot) {
  const std::vector<std::uint32_t>& records = watch_->records_of_result;
  const auto record = std::find_if(records.begin(), records.end(), [&](std::uint32_t each) {
    return plan_.recording.sites[each].address;
  });
  if (record == records.end()) return;
  const isa::RecordSite& site = plan_.recording.sites[*record];
  const AddressOperand address =
      address_of(statement_, plan_.kernel.instructions[site.id].accesses.at(site.access)).value();
  if ((registers_of(address) & RegisterUse(statement_).may_write).none()) return;
  // Spans may use theirs while the address is held.
  const Resources& resources = plan_.resources;
  for (const Probe& probe : watch_->around) {
    if (probe.home.kind != Home::Kind::lane_register) continue;
    keep(keep(spot.kept, probe.home.reg()), resources.clock.value());
  }
  BorrowedRegisters& holder = holder_.emplace(spot.borrow(part_));
  held_address_ = holder.take(2);
  const Reg temporary = holder.take(1);
  pause_for_operands().write(part_.out(), kGuardLatency);
  holder.save(part_.out());
  Steps steps = spot.steps(part_);
  compute_address(steps, address, *held_address_, temporary);
  part_.make_room_for(holder);
  spot = spot_before(index_);
}

// A warp of which no lane exits need not write an end, but may.
void WatchWriter::end_life(const Spot& spot) {
  std::optional<Word> branch;
  if (is_early_exit(statement_) && part_.out().generation().has_run) {
    branch = op::branch_if_any().when(statement_.word.guard()).after(statement_.word.awaited());
  }
  write_detour(part_, branch, [&part = part_, spot] { write_end_of_life(part, spot); });
}

WatchWriter::Pause WatchWriter::pause_for_operands() const {
  return {op::nop().after(statement_.word.awaited())};
}

// The compiler gives a scoreboard only to the last of several instructions that finish in order.
WatchWriter::Pause WatchWriter::pause_for_result(Scoreboard idlest) {
  const Latency latency = latency_of(statement_, part_.out().generation());
  const Scoreboard own = statement_.word.result_scoreboard();
  if (own != Scoreboard::none) return {op::nop().after(own), latency == Latency::slow_or_varying};
  const std::optional<ValueOperand> value = value_of(statement_);
  if (!value || !value->is_result || !RegisterUse(statement_).is_late) return {op::nop()};
  if (!may_vary(latency)) return {op::nop(), true};
  part_.out().signal_result(idlest);
  return {op::nop().after(idlest), latency != Latency::varying};
}

void WatchWriter::Pause::write(Assembler& out, int cycles) const {
  out.emit(wait.stall(cycles));
  if (settles) write_settling(out);
}

}  // namespace warpglass::sass

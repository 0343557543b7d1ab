#include "isa/spirv/recorder.h"

#include <algorithm>
#include <cstddef>

#include "isa/spirv/clock.h"
#include "isa/spirv/lane_ids.h"
#include "isa/spirv/values.h"
#include "wire/probe_buffer.h"

namespace warpglass::isa::spirv {
namespace {

using wire::ProbeControl;

// The members of a lane's state. All but the first are words.
constexpr std::uint32_t kControl = 0;
constexpr std::uint32_t kIsRecording = 1;
constexpr std::uint32_t kIdentity = 2;  // A record's second word.
constexpr std::uint32_t kCutWords = 3;  // Not yet added to the control's.
constexpr std::uint32_t kCutRecords = 4;
constexpr std::uint32_t kSharedStarts = 5;

constexpr std::uint64_t kMaskOfOneLane = std::uint64_t{1} << 32;
constexpr std::uint64_t kEndClockMask = (std::uint64_t{1} << 48) - 1;

Id word_at(WordCode& code, Id control, std::size_t offset) {
  return code.global_word(control, code.number(offset / sizeof(std::uint64_t)));
}

Id load_half(WordCode& code, Id control, std::size_t offset) {
  return code.load_half(control, offset / sizeof(std::uint32_t));
}

void store_data(WordCode& code, Id control, Id first, const std::vector<Id>& words) {
  const Id data =
      code.builder().is_shader()
          ? code.load_global(word_at(code, control, offsetof(ProbeControl, data_address)))
          : word_at(code, control, wire::kControlBytes);
  const Id place = code.global_word(data, first);
  for (std::size_t i = 0; i < words.size(); ++i)
    code.store_global(code.global_word(place, code.number(i)), words[i]);
}

std::vector<Id> take_words(Procedure& code, std::size_t count) {
  std::vector<Id> words(count);
  for (Id& word : words) word = code.parameter(code.word());
  return words;
}

// As ProbeControl::samples.
Id is_sampled(WordCode& code, Id control, Id group) {
  const Id run = code.compute(spv::OpShiftRightLogical, group, code.number(wire::kSampleRunBits));
  const Id spread = code.multiply(run, code.number(wire::kSampleFactor));
  const Id low = code.compute(spv::OpBitwiseAnd, spread, code.number(UINT32_MAX));
  return code.test(spv::OpULessThanEqual, low,
                   load_half(code, control, offsetof(ProbeControl, sample_limit)));
}

bool has_shared_address(const Kernel& kernel, const RecordSite& site) {
  return site.address &&
         kernel.instructions[site.id].accesses[site.access].space == MemorySpace::shared;
}

}  // namespace

Recorder::Recorder(LaneVariables& variables, const Job& job)
    : variables_(variables), builder_(variables.builder()), job_(job), entry_(variables.entry()) {
  const Id word = builder_.int_type(64);
  if (job.recording.lifetimes) start_clock_ = variables.add(entry_, word);
  if (job.takes_tickets && job.recording.needs_room()) ticket_ = variables.add(entry_, word);
  const std::vector<RecordSite>& sites = job.recording.sites;
  if (sites.empty()) return;
  const Kernel& kernel = job.decoded.kernel;
  if (std::any_of(sites.begin(), sites.end(), reads_value))
    define_all_values(builder_.module(), job.original);
  if (!builder_.is_shader() && std::any_of(sites.begin(), sites.end(), [&](const RecordSite& site) {
        return has_shared_address(kernel, site);
      })) {
    find_shared_memory();
  }
  std::set<Id> users;
  for (const RecordSite& site : sites) {
    if (site.place == Place::block) users.insert(job.decoded.origins.at(site.id).function);
    if (site.place == Place::instruction)
      users.insert(job.decoded.origins[kernel.instructions[site.id].block].function);
  }
  Words members(kSharedStarts + shared_memory_.size(), word);
  members[kControl] = WordCode(builder_).global_pointer_type();
  // The module's own structure of these members may be laid out for a buffer.
  const Id state = builder_.module().new_id();
  builder_.module().globals.push_back({spv::OpTypeStruct, 0, state, members});
  lane_type_ = builder_.pointer_type(variables.storage(), state);
  lanes_ = variables.add_shared_with(users, state);
}

void Recorder::find_shared_memory() {
  const Module& module = builder_.module();
  const std::vector<Op>& parameters = module.function(entry_).parameters;
  // The last is our buffer.
  for (const Op& parameter : std::span(parameters).first(parameters.size() - 1)) {
    const Op& type = job_.original[parameter.type];
    if (type.code == spv::OpTypePointer && type.operands[0] == spv::StorageClassWorkgroup) {
      shared_memory_.push_back(parameter.result);
    }
  }
  for (const Op& op : module.globals) {
    if (op.code == spv::OpVariable && op.operands[0] == spv::StorageClassWorkgroup)
      shared_memory_.push_back(op.result);
  }
}

Id Recorder::control(WordCode& code) const {
  return word_at(code, job_.buffer(code), job_.control_offset);
}

Id Recorder::group_of_lane(WordCode& code) const {
  if (ticket_ == 0) return group_index(code);
  return code.compute(spv::OpUDiv, code.load(ticket_), code.number(wire::kTicketsInGroup));
}

Id Recorder::place_in_group(WordCode& code) const {
  if (ticket_ == 0) return lane_index(code);
  return code.compute(spv::OpUMod, code.load(ticket_), code.number(wire::kTicketsInGroup));
}

Triple Recorder::size_of_groups(WordCode& code) const {
  if (ticket_ == 0) return full_group_size(code, job_.target);
  return {code.number(wire::kTicketsInGroup), code.number(1), code.number(1)};
}

// A kernel passes the lane's state down; a shader's functions all know it.
Id Recorder::take_lane(Procedure& code) const {
  return builder_.is_shader() ? lanes_.at(entry_) : code.parameter(lane_type_);
}

Words Recorder::with_lane(Id lane, Words arguments) const {
  if (!builder_.is_shader()) arguments.insert(arguments.begin(), lane);
  return arguments;
}

Id Recorder::member(WordCode& code, Id lane, std::uint32_t index) const {
  const Id type = index == kControl ? code.global_pointer_type() : code.word();
  if (builder_.is_shader()) {
    return code.value(spv::OpAccessChain, builder_.pointer_type(variables_.storage(), type),
                      {lane, builder_.constant(32, index)});
  }
  return code.value(spv::OpInBoundsPtrAccessChain,
                    builder_.pointer_type(spv::StorageClassFunction, type),
                    {lane, builder_.constant(32, 0), builder_.constant(32, index)});
}

Id Recorder::lane_control(WordCode& code, Id lane) const {
  return code.value(spv::OpLoad, code.global_pointer_type(), {member(code, lane, kControl)});
}

Inlining Recorder::inlining() const {
  return job_.out_of_line ? Inlining::never : Inlining::drivers_choice;
}

void Recorder::silence(WordCode& code) {
  if (!sites().empty()) code.store(member(code, lanes_.at(entry_), kIsRecording), code.number(0));
}

void Recorder::start(WordCode& code) {
  if (ticket_ != 0) {
    const Id tickets = word_at(code, control(code), offsetof(ProbeControl, tickets));
    code.store(ticket_,
               code.add_atomically(tickets, code.number(1), job_.target.has_int64_atomics));
  }
  if (!sites().empty()) start_records(code);
  if (start_clock_ != 0) code.store_volatile(start_clock_, read_clock(code));
  record_all(code, Place::entry);
}

void Recorder::start_records(WordCode& code) {
  const auto set = [&](std::uint32_t index, Id value) {
    code.store(member(code, lanes_.at(entry_), index), value);
  };
  const Id own_control = control(code);
  const Id group = group_of_lane(code);
  const Id in_scope =
      ticket_ != 0 ? builder_.constant_true() : is_in_scope(code, job_.recording.scope);
  const Id records = code.test(spv::OpLogicalAnd, in_scope, is_sampled(code, own_control, group));
  set(kControl, own_control);
  set(kIsRecording, code.select(records, code.number(1), code.number(0)));
  set(kIdentity, code.join(group, place_in_group(code), 32));
  set(kCutWords, code.number(0));
  set(kCutRecords, code.number(0));
  for (std::uint32_t i = 0; i < shared_memory_.size(); ++i) {
    set(kSharedStarts + i, code.value(spv::OpConvertPtrToU, code.word(), {shared_memory_[i]}));
  }
}

void Recorder::finish(WordCode& code) {
  if (!job_.recording.needs_room()) return;
  record_all(code, Place::exit);
  if (start_clock_ != 0) leave_lifetime(code, read_clock(code));
  if (!sites().empty()) report_cuts(code);
  leave_shape(code);
}

void Recorder::record_all(WordCode& code, Place place) {
  for (std::uint32_t i = 0; i < sites().size(); ++i) {
    if (sites()[i].place == place) record(code, entry_, i);
  }
}

void Recorder::record(WordCode& code, Id function, std::uint32_t index) {
  const RecordSite& site = sites()[index];
  const Kernel& kernel = job_.decoded.kernel;
  Form form{.clock = site.clock,
            .address = site.address,
            .address_is_shared = !builder_.is_shader() && has_shared_address(kernel, site),
            .value = site.value,
            .test_mask = site.test_mask,
            .test_bits = site.test_bits};
  Words arguments = with_lane(lanes_.at(function), {code.number(index | kMaskOfOneLane)});
  if (site.address) {
    arguments.push_back(address_of(code, job_.original,
                                   job_.decoded.operands[site.id].addresses[site.access],
                                   kernel.instructions[site.id].accesses[site.access].space));
  }
  if (reads_value(site)) {
    const Id value = job_.decoded.operands[site.id].value;
    const Op& type = job_.original.type_of(value);
    // One by one: with AVX-512, Intel's CPU runtime gives a call another lane's vector of three.
    const std::vector<Id> elements =
        type.code == spv::OpTypePointer
            ? std::vector{code.value(spv::OpConvertPtrToU, code.word(), {value})}
            : elements_of(code, job_.original, value, type.result);
    arguments.insert(arguments.end(), elements.begin(), elements.end());
    form.elements = elements.size();
    form.element = kernel.instructions[site.id].value.value().type;
  }
  Id& filter = filters_[form];
  if (filter == 0) filter = write_filter(form);
  code.call(filter, arguments);
}

// Small enough to inline, so that lanes which make no record pay for no call.
Id Recorder::write_filter(const Form& form) {
  Procedure code(builder_, inlining());
  const Id lane = take_lane(code);
  Words parameters = with_lane(lane, {code.parameter(code.word())});
  if (form.address) parameters.push_back(code.parameter(code.word()));
  const std::vector<Id> elements = take_words(code, form.elements);
  parameters.insert(parameters.end(), elements.begin(), elements.end());
  const auto append_if_recording = [&] {
    code.when(code.is_not_zero(code.load(member(code, lane, kIsRecording))),
              [&] { code.call(write_appender(form), parameters); });
  };
  if (form.test_mask == 0) {
    append_if_recording();
  } else {
    code.when(any_passes(code, elements, form.test_mask, form.test_bits), append_if_recording);
  }
  return code.finish();
}

Id Recorder::write_appender(const Form& form) {
  Procedure code(builder_, Inlining::never);
  const Id lane = take_lane(code);
  std::vector<Id> words{code.parameter(code.word()), code.load(member(code, lane, kIdentity))};
  if (form.clock) words.push_back(read_clock(code));
  if (form.address) {
    const Id address = code.parameter(code.word());
    words.push_back(form.address_is_shared ? steady_address(code, lane, address) : address);
  }
  const std::vector<Id> elements = take_words(code, form.elements);
  if (form.value) {
    for (const Id word : pack(code, elements, {form.element})) words.push_back(word);
  }
  append(code, lane, words);
  return code.finish();
}

// An address belongs to the nearest start at or below it.
Id Recorder::steady_address(WordCode& code, Id lane, Id address) const {
  Id nearest = code.number(UINT64_MAX);
  Id steady = address;
  for (std::uint32_t i = 0; i < shared_memory_.size(); ++i) {
    const Id offset = code.subtract(address, code.load(member(code, lane, kSharedStarts + i)));
    const Id is_nearer = code.test(spv::OpULessThan, offset, nearest);
    nearest = code.select(is_nearer, offset, nearest);
    steady = code.select(is_nearer, code.add(offset, code.number(i * kSharedAddressStep)), steady);
  }
  return steady;
}

// Once any record has been cut none can fit, and a lane only counts its own until it ends. That
// also keeps lanes without 64-bit atomics from trusting a cursor whose low half has wrapped.
void Recorder::append(WordCode& code, Id lane, const std::vector<Id>& words) const {
  const Id control = lane_control(code, lane);
  const Id size = code.number(words.size());
  const auto add = [&](std::size_t offset, Id amount) {
    return code.add_atomically(word_at(code, control, offset), amount,
                               job_.target.has_int64_atomics);
  };
  const auto try_to_append = [&] {
    const Id first = add(offsetof(ProbeControl, cursor), size);
    const Id end = load_half(code, control, offsetof(ProbeControl, end));
    code.either(
        code.test(spv::OpULessThanEqual, code.add(first, size), end),
        [&] { store_data(code, control, first, words); },
        [&] {
          add(offsetof(ProbeControl, cut_words), size);
          add(offsetof(ProbeControl, cut_records), code.number(1));
        });
  };
  const Id cuts = code.load_global(word_at(code, control, offsetof(ProbeControl, cut_records)),
                                   spv::MemoryAccessVolatileMask);
  code.either(code.is_zero(cuts), try_to_append, [&] {
    code.add_to(member(code, lane, kCutWords), size);
    code.add_to(member(code, lane, kCutRecords), code.number(1));
  });
}

void Recorder::report_cuts(WordCode& code) {
  Procedure report(builder_, inlining());
  const Id lane = take_lane(report);
  const Id records = report.load(member(report, lane, kCutRecords));
  report.when(report.is_not_zero(records), [&] {
    const Id control = lane_control(report, lane);
    const Id words = report.load(member(report, lane, kCutWords));
    for (const auto& [offset, amount] : {std::pair(offsetof(ProbeControl, cursor), words),
                                         std::pair(offsetof(ProbeControl, cut_words), words),
                                         std::pair(offsetof(ProbeControl, cut_records), records)}) {
      report.add_atomically(word_at(report, control, offset), amount,
                            job_.target.has_int64_atomics);
    }
  });
  code.call(report.finish(), with_lane(lanes_.at(entry_), {}));
}

void Recorder::leave_lifetime(WordCode& code, Id end) {
  Procedure leave(builder_, inlining());
  const Id own_control = leave.parameter(leave.global_pointer_type());
  const Id slot = leave.parameter(leave.word());
  const std::vector<Id> clocks{leave.parameter(leave.word()), leave.parameter(leave.word())};
  const Id slots = load_half(leave, own_control, offsetof(ProbeControl, lifetime_slots));
  leave.when(leave.test(spv::OpULessThan, slot, slots), [&] {
    store_data(leave, own_control, leave.multiply(slot, leave.number(wire::kLifetimeWords)),
               clocks);
  });
  const Id lanes = product(code, size_of_groups(code));
  const Id first_slot = code.multiply(group_of_lane(code), lanes);
  code.call(leave.finish(), {control(code), code.add(first_slot, place_in_group(code)),
                             code.load_volatile(start_clock_),
                             code.compute(spv::OpBitwiseAnd, end, code.number(kEndClockMask))});
}

void Recorder::leave_shape(WordCode& code) {
  Procedure leave(builder_, inlining());
  const Id own_control = leave.parameter(leave.global_pointer_type());
  const Id group = group_of_lane(code);
  Words arguments{control(code), code.add(group, place_in_group(code))};
  const auto store = [&](std::size_t offset, const Triple& size) {
    for (std::size_t i = 0; i < size.size(); ++i) {
      arguments.push_back(size[i]);
      leave.store_half(own_control, offset / sizeof(std::uint32_t) + i,
                       leave.parameter(leave.word()));
    }
  };
  leave.when(leave.is_zero(leave.parameter(leave.word())), [&] {
    store(offsetof(ProbeControl, group), size_of_groups(code));
    if (builder_.is_shader() && ticket_ == 0)
      store(offsetof(ProbeControl, groups), group_count(code));
  });
  code.call(leave.finish(), arguments);
}

// A shader's compiler removes stores to variables, so there the lane must branch on the value.
void Recorder::pin(WordCode& code, Id function, const Op& op) {
  Id& sink = sinks_[{builder_.is_shader() ? 0 : function, op.type}];
  if (!builder_.is_shader()) {
    if (sink == 0) sink = variables_.add(function, op.type);
    return code.store_volatile(sink, op.result);
  }
  if (job_.original[op.type].code == spv::OpTypePointer) return;
  if (sink == 0) {
    constexpr std::uint64_t kUnlikelyValue = 0x7fc5a53b;
    Procedure wait(builder_, inlining());
    const std::vector<Id> elements =
        elements_of(wait, job_.original, wait.parameter(op.type), op.type);
    wait.when(any_passes(wait, elements, UINT32_MAX, kUnlikelyValue), [&] {
      const Id buffer = job_.buffer(wait);
      // It adds 0, which the compiler cannot know: no address has its top bit set.
      const Id nothing = wait.compute(spv::OpShiftRightLogical, buffer, wait.number(63));
      wait.when(wait.is_not_zero(buffer), [&] { wait.add_atomically(buffer, nothing, false); });
    });
    sink = wait.finish();
  }
  code.call(sink, {op.result});
}

}  // namespace warpglass::isa::spirv

#include "agent/vulkan/leg.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "agent/vulkan/command_buffer.h"

namespace warpglass::agent::vulkan {
namespace {

constexpr VkQueryResultFlags kResultFlags =
    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

}  // namespace

struct Leg::Walk {
  const Log& log;
  const Run& run;
  std::size_t launches = 0;
  bool runs_twins = false;
};

bool Leg::overlaps(Recording& recording) const {
  bool found = false;
  recording.for_each_recording(
      [&](const Recording& each) { found = found || places_.contains(&each); });
  return found;
}

void Leg::add(Run run) {
  run.recording->for_each_recording([&](const Recording& each) {
    const auto [entry, is_new] =
        places_.try_emplace(&each, Place{stamps_, parts_.size(), 0, 0, run.is_counted});
    ++entry->second.runs;
    if (!is_new) return;
    stamps_ += each.stamps;
    if (!run.is_counted) return;
    for (const Head& head : each.heads) {
      parts_.push_back(
          {.twin = head.twin->id, .layout = head.twin->code.layout, .shape = head.shape});
      heads_.push_back(head.region);
    }
  });
  runs_.push_back(std::move(run));
}

void Leg::find_home() {
  const BufferNeed need = need_of(parts_);
  stamps_offset_ = need.head_bytes + need.data_bytes;
  if (!has_counters() && !has_stamps()) return;
  home_ = device_.homes.lend(stamps_offset_ + stamps_ * sizeof(Stamp));
  lay_out(parts_, stamps_offset_);
  for (BufferPart& part : parts_)
    part.control.data_address = home_->address + part.offset + part.head_bytes();
}

// With several views a timestamp takes a query for each, and only the first is of use.
void Leg::for_each_stretch(Queries which, const auto& visit) const {
  for (const auto& [recording, place] : places_) {
    VkQueryPool pool = nullptr;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::size_t start = 0;
    std::size_t block_start = place.first_stamp;
    for (const QueryPool::Block& block : recording->queries) {
      std::uint64_t rest = which == Queries::taken ? ~std::uint64_t{0} : block.written;
      while (rest != 0) {
        const int offset = std::countr_zero(rest);
        const int length = std::countr_one(rest >> offset);
        rest &= rest + (std::uint64_t{1} << offset);
        if (pool != block.pool || first + count != block.first + offset ||
            start + count != block_start + offset) {
          if (count != 0) visit(pool, first, count, start);
          std::tie(pool, first, count, start) =
              std::tuple(block.pool, block.first + offset, 0U, block_start + offset);
        }
        count += length;
      }
      block_start += QueryPool::kQueriesInBlock;
    }
    if (count != 0) visit(pool, first, count, start);
  }
}

void Leg::record_clearing(VkCommandBuffer buffer) const {
  const Driver& next = device_.next;
  for_each_stretch(Queries::taken,
                   [&](VkQueryPool pool, std::uint32_t first, std::uint32_t count, std::size_t) {
                     next.vkCmdResetQueryPool(buffer, pool, first, count);
                   });
  if (!has_counters()) return;
  add_full_barrier(next, buffer);
  for (const auto& [recording, place] : places_) {
    if (!place.is_counted) continue;
    for (const Arena::Block& block : recording->counters.blocks())
      next.vkCmdFillBuffer(buffer, block.loan->buffer, block.loan->offset, block.used, 0);
    for (const Arena::Block& block : recording->tables.blocks())
      next.vkCmdUpdateBuffer(buffer, block.loan->buffer, block.loan->offset, block.used,
                             block.words.data());
  }
  add_full_barrier(next, buffer);
  bool has_controls = false;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i].layout.recording) continue;
    next.vkCmdUpdateBuffer(buffer, heads_[i].buffer,
                           heads_[i].offset + wire::control_offset(parts_[i].layout),
                           sizeof(wire::ProbeControl), &parts_[i].control);
    has_controls = true;
  }
  if (has_controls) add_full_barrier(next, buffer);
}

void Leg::record_homecoming(VkCommandBuffer buffer) const {
  const Driver& next = device_.next;
  const VkMemoryBarrier counted{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
  next.vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                            VK_PIPELINE_STAGE_TRANSFER_BIT, 0, has_counters() ? 1 : 0, &counted, 0,
                            nullptr, 0, nullptr);
  // In a group, a timestamp may be meant for another GPU, and to wait for it would hang this one.
  const VkQueryResultFlags flags =
      kResultFlags | (device_.abilities.is_group ? 0 : VK_QUERY_RESULT_WAIT_BIT);
  for_each_stretch(Queries::written, [&](VkQueryPool pool, std::uint32_t first, std::uint32_t count,
                                         std::size_t place) {
    next.vkCmdCopyQueryPoolResults(buffer, pool, first, count, home_->buffer,
                                   home_->offset + stamps_offset_ + place * sizeof(Stamp),
                                   sizeof(Stamp), flags);
  });

  for (std::size_t i = 0; i < parts_.size();) {
    VkBuffer source = heads_[i].buffer;
    VkBufferCopy copy{heads_[i].offset, home_->offset + parts_[i].offset, 0};
    const auto follows = [&] {
      return heads_[i].buffer == source && heads_[i].offset == copy.srcOffset + copy.size &&
             home_->offset + parts_[i].offset == copy.dstOffset + copy.size;
    };
    while (i < parts_.size() && follows()) copy.size += heads_[i++].bytes;
    next.vkCmdCopyBuffer(buffer, source, home_->buffer, 1, &copy);
  }
  const VkMemoryBarrier seen{
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
      has_counters() ? VK_ACCESS_MEMORY_WRITE_BIT : VK_ACCESS_TRANSFER_WRITE_BIT,
      VK_ACCESS_HOST_READ_BIT};
  next.vkCmdPipelineBarrier(
      buffer, has_counters() ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : VK_PIPELINE_STAGE_TRANSFER_BIT,
      VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &seen, 0, nullptr, 0, nullptr);
}

bool Leg::runs_once() const {
  return std::ranges::all_of(places_, [](const auto& each) { return each.first->runs_once; });
}

void Leg::reset_stamps() {
  is_read_by_host_ = true;
  for_each_stretch(Queries::taken,
                   [&](VkQueryPool pool, std::uint32_t first, std::uint32_t count, std::size_t) {
                     device_.next.vkResetQueryPool(device_.handle, pool, first, count);
                   });
}

void Leg::fetch_stamps() const {
  if (!is_read_by_host_) return;
  for_each_stretch(Queries::written, [&](VkQueryPool pool, std::uint32_t first, std::uint32_t count,
                                         std::size_t place) {
    device_.next.vkGetQueryPoolResults(device_.handle, pool, first, count, count * sizeof(Stamp),
                                       stamps() + place, sizeof(Stamp), kResultFlags);
  });
}

void Leg::write_command(wire::CommandRecord command, const Step& step, const Place& place,
                        Walk& walk) {
  command.call = walk.log.call;
  command.queue = walk.log.queue;
  command.kind = step.kind;
  write(command);
  if (const std::uint64_t label = walk.log.labels.innermost())
    write(wire::LabelledRecord{command.id, label});
  if ((command.traits & wire::kAccompanies) != 0) return;
  const bool is_timed = step.start != kNoStamp && step.end != kNoStamp && home_;
  const Stamp* first = is_timed ? stamps() + place.first_stamp : nullptr;
  timed_.push_back({command.id, is_timed ? first + step.start : nullptr,
                    is_timed ? first + step.end : nullptr, walk.run.turn.get()});
}

void Leg::write_launch(const Step& step, const Place& place, Walk& walk) {
  Pipeline& pipeline = *step.pipeline;
  const Pipeline::Form* form = walk.run.is_counted ? step.twins : nullptr;
  const bool is_read = form != nullptr;
  if (form == nullptr && pipeline.is_always_counted()) form = &pipeline.counted();
  walk.runs_twins = walk.runs_twins || form != nullptr;
  std::size_t next_part = place.first_part + step.index;
  for (const Pipeline::Member& member : pipeline.members()) {
    wire::CommandRecord command{.id = new_id(),
                                .lanes = step.shape.lanes,
                                .group = step.shape.group,
                                .kernel = member.shader->id()};
    const bool is_last = &member == &pipeline.members().back();
    const bool has_twin = form != nullptr && form->twins.contains(member.shader);
    const bool is_chosen = walk.run.chosen.empty() || walk.run.chosen.at(walk.launches++);
    BufferPart* part = has_twin && is_read ? &parts_.at(next_part++) : nullptr;
    const bool is_repeat = place.written > 0;
    if (part != nullptr && (!is_chosen || (is_repeat && part->layout.recording))) part = nullptr;
    // Any stage's twin changes the time of the whole draw.
    command.instrumented = has_twin || (is_last && form != nullptr);
    command.traits = (is_last ? 0 : wire::kAccompanies) |
                     (part == nullptr ? wire::kWentUnread : 0) |
                     (step.knows_its_lanes && place.runs == 1 ? 0 : wire::kCountsItsLanes);
    write_command(command, step, place, walk);
    if (part == nullptr) continue;
    if (!is_repeat) {
      part->launch = command.id;
      continue;
    }
    record_notice(
        "a command buffer runs a secondary one several times, and the first time has the counts of "
        "them all");
    record_counts(command.id, part->twin, part->layout,
                  std::vector<std::uint64_t>(part->layout.bytes() / sizeof(std::uint64_t)));
  }
}

void Leg::write_steps(const Recording& recording, Walk& walk) {
  Place& place = places_.at(&recording);
  Labels& labels = walk.log.labels;
  for (const Step& step : recording.steps) {
    if (step.type == Step::Type::secondary) {
      write_steps(*recording.secondaries[step.index], walk);
    } else if (step.type != Step::Type::command) {
      labels.follow(step, walk.log.now_ns);
    } else if (walk.log.call != 0 && step.pipeline != nullptr) {
      write_launch(step, place, walk);
    } else if (walk.log.call != 0) {
      labels.within(step.name, walk.log.now_ns, [&] {
        write_command({.id = new_id(), .bytes = step.bytes}, step, place, walk);
      });
    }
  }
  ++place.written;
}

bool Leg::write_commands(const Log& log) {
  bool runs_twins = false;
  for (const Run& run : runs_) {
    Walk walk{log, run};
    log.labels.within(run.name, log.now_ns, [&] { write_steps(*run.recording, walk); });
    runs_twins = runs_twins || walk.runs_twins;
  }
  return runs_twins;
}

void Leg::write_results(Clock& clock, std::uint64_t submit_ns, VkResult status) const {
  bool is_prepared = false;
  const Turn* last_turn = nullptr;
  bool is_undisturbed = false;
  for (const auto& [command, start, end, turn] : timed_) {
    if (std::exchange(last_turn, turn) != turn) is_undisturbed = turn->is_undisturbed();
    wire::TimingRecord timing{
        .command = command,
        .status = status != VK_SUCCESS ? std::int64_t{status} : wire::TimingRecord::kUntimed};
    if (status == VK_SUCCESS && is_undisturbed && start != nullptr && start->is_available != 0 &&
        end->is_available != 0) {
      if (start->ticks != 0 && !std::exchange(is_prepared, true))
        clock.prepare(submit_ns, start->ticks);
      timing = {command, 0, clock.to_host(start->ticks), clock.to_host(end->ticks), 0};
    }
    write(timing);
  }
  for (const BufferPart& part : parts_) {
    if (status == VK_SUCCESS && part.launch != 0) save(part, {home_->host, home_->bytes});
  }
}

}  // namespace warpglass::agent::vulkan

#include "agent/common/buffer_parts.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "agent/common/per_process.h"
#include "agent/common/record_file.h"
#include "agent/common/recorder.h"
#include "agent/common/spool.h"

namespace warpglass::agent {
namespace {

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
constexpr std::size_t kAlignment = wire::kControlBytes;

std::size_t aligned(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

std::size_t wanted_data(const BufferPart& part) {
  return part.layout.recording ? wire::wanted_data_bytes(*part.layout.recording, part.shape) : 0;
}

// The most that a part gets of `room`, a multiple of kAlignment.
std::size_t largest_share(std::span<const BufferPart> parts, std::size_t room) {
  std::vector<std::size_t> wants;
  for (const BufferPart& part : parts) wants.push_back(aligned(wanted_data(part)));
  std::sort(wants.begin(), wants.end());
  for (std::size_t served = 0; served < wants.size(); ++served) {
    const std::size_t share = room / (wants.size() - served) / kAlignment * kAlignment;
    if (wants[served] > share) return share;
    room -= wants[served];
  }
  return SIZE_MAX;
}

// How many records a lane makes shows only once a launch has run. Where a sample did not fit, the
// twin's later launches take a smaller one, since each record that is cut still costs time.
class SampleSizes {
 public:
  wire::RecordLayout layout_for(const BufferPart& part) {
    wire::RecordLayout layout = *part.layout.recording;
    const std::lock_guard lock(mutex_);
    if (const auto found = lanes_.find(part.twin); found != lanes_.end()) {
      layout.sampled_lanes = found->second;
    }
    return layout;
  }

  void learn(const BufferPart& part, const wire::ProbeControl& last) {
    constexpr double kMargin = 0.75;
    if (last.cut_words == 0 || part.layout.recording->sampled_lanes == 0) return;
    double lanes = kMargin * last.sample_limit / UINT32_MAX;
    for (const std::uint64_t side : part.shape.lanes) lanes *= static_cast<double>(side);
    lanes *= static_cast<double>(last.end - part.control.cursor) /
             static_cast<double>(last.cursor - part.control.cursor);
    const std::lock_guard lock(mutex_);
    lanes_[part.twin] = static_cast<std::uint64_t>(lanes) + 1;
  }

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> lanes_;  // By twin.
};

// A stray store of the kernel's own must not send us beyond the part.
wire::ProbeControl last_control(const BufferPart& part, std::span<const std::byte> head) {
  wire::ProbeControl control;
  std::memcpy(&control, &head[wire::control_offset(part.layout)], sizeof control);
  control.lifetime_slots = part.control.lifetime_slots;
  control.end = part.control.end;
  control.sample_limit = part.control.sample_limit;
  if (control.used_words() < part.control.cursor || control.used_words() > control.end) {
    control.cursor = part.control.cursor + control.cut_words;
    record_notice("a kernel wrote over Warpglass's buffer, so a launch's records are missing",
                  "check the program for stores out of bounds");
  }
  return control;
}

// Where the driver chose the groups or the lanes, there was room for more lifetimes than the launch
// had.
void drop_spare_slots(const BufferPart& part, wire::ProbeControl& control) {
  const wire::LaunchShape chosen{control.told_lanes().value_or(part.shape.lanes), control.group};
  if (!control.told_lanes() && (part.shape.has_group() || !chosen.has_group())) return;
  const std::uint64_t slots = wire::lifetime_slots(*part.layout.recording, chosen);
  if (slots >= control.lifetime_slots) return;
  const auto spare = static_cast<std::uint32_t>(control.lifetime_slots - slots);
  control.lifetime_slots -= spare;
  control.end -= spare * wire::kLifetimeWords;
  control.cursor -= std::uint64_t{spare} * wire::kLifetimeWords;
}

void save_recording(const BufferPart& part, std::span<const std::byte> bytes) {
  wire::ProbeControl control = last_control(part, bytes);
  const std::span data = bytes.subspan(part.head_bytes(), control.used_words() * kWordBytes);
  per_process<SampleSizes>().learn(part, control);
  drop_spare_slots(part, control);
  const std::array pieces{data.first(kWordBytes * control.lifetime_slots * wire::kLifetimeWords),
                          data.subspan(kWordBytes * part.control.cursor)};
  const std::string spool = spool_path();
  if (!spool.empty()) write_record_file(wire::recorded_path(spool, part.launch), pieces);
  write(wire::RecordedRecord{part.launch}, std::as_bytes(std::span(&control, 1)));
}

}  // namespace

std::size_t BufferPart::head_bytes() const {
  return layout.recording ? wire::data_offset(layout) : layout.bytes();
}

BufferNeed need_of(std::span<const BufferPart> parts) {
  BufferNeed need;
  for (const BufferPart& part : parts) {
    need.head_bytes += aligned(part.head_bytes());
    if (!part.layout.recording) continue;
    need.data_bytes += aligned(wanted_data(part));
    need.most_data_bytes =
        aligned(std::min(part.layout.recording->most_bytes, wire::kMostRecordingBytes));
  }
  need.data_bytes = std::min(need.data_bytes, need.most_data_bytes);
  return need;
}

void lay_out(std::span<BufferPart> parts, std::size_t buffer_bytes) {
  const BufferNeed need = need_of(parts);
  const std::size_t share =
      largest_share(parts, std::min(need.data_bytes, buffer_bytes - need.head_bytes));
  std::size_t offset = 0;
  for (BufferPart& part : parts) {
    part.offset = offset;
    if (part.layout.recording) {
      part.control = wire::first_control(per_process<SampleSizes>().layout_for(part), part.shape,
                                         std::min(wanted_data(part), share));
    }
    offset = aligned(part.end());
  }
}

std::vector<Fill> first_fills(const BufferPart& part) {
  constexpr std::size_t kBytes = sizeof(std::uint32_t);
  std::vector<Fill> fills{{part.offset, part.head_bytes() / kBytes, 0}};
  if (!part.layout.recording) return fills;
  std::array<std::uint32_t, sizeof(wire::ProbeControl) / kBytes> words{};
  std::memcpy(words.data(), &part.control, sizeof words);
  std::size_t offset = part.offset + wire::control_offset(part.layout);
  for (const std::uint32_t word : words) {
    if (word != 0) fills.push_back({offset, 1, word});
    offset += kBytes;
  }
  return fills;
}

std::size_t used_end(const BufferPart& part, std::span<const std::byte> buffer) {
  const std::uint64_t words = last_control(part, buffer.subspan(part.offset)).used_words();
  return part.offset + part.head_bytes() + words * kWordBytes;
}

void save(const BufferPart& part, std::span<const std::byte> buffer) {
  const std::span bytes = buffer.subspan(part.offset);
  if (part.layout.recording) save_recording(part, bytes);
  const auto* words = reinterpret_cast<const std::uint64_t*>(bytes.data());
  record_counts(part.launch, part.twin, part.layout, {words, part.layout.bytes() / kWordBytes});
}

}  // namespace warpglass::agent

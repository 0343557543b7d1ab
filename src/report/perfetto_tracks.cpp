#include "report/perfetto_tracks.h"

#include <fmt/core.h>

#include "report/terminal.h"

namespace warpglass::report {
namespace {

using analysis::Event;

constexpr std::uint32_t kFirstMadeUpId = 5'000'000;  // Linux's own end at 2^22.
constexpr std::size_t kCommandWidth = 80;

}  // namespace

std::size_t Rows::place(store::Nanoseconds start, store::Nanoseconds end) {
  for (; !busy_.empty() && busy_.top().first <= start; busy_.pop()) {
    free_.emplace(busy_.top().second, busy_.top().first);
  }
  // A span may come after later ones.
  for (; !free_.empty() && free_.top().second > start; free_.pop()) {
    busy_.emplace(free_.top().second, free_.top().first);
  }
  const std::size_t row = free_.empty() ? busy_.size() : free_.top().first;
  if (!free_.empty()) free_.pop();
  busy_.emplace(end, row);
  return row;
}

void Tracks::begin_file(const store::Reader& reader, const std::string& label) {
  label_ = label;
  commands_.clear();
  pids_.clear();
  families_.clear();
  reader.for_each<store::Process>(
      [&](const store::Process& row) { commands_[row.pid] = row.command; });
  reader.for_each<store::Device>(
      [&](const store::Device& row) { device_names_.push_back(row.name); });
}

Tracks::Key Tracks::key_of(const Event& event) {
  const auto key = [&](Kind kind, std::uint64_t id) {
    return Key{event.pid, event.pass, kind, id, event.domain};
  };
  const std::uint64_t thread = event.thread.value_or(0);
  if (event.type == Event::Type::call) return key(Kind::calls, thread);
  if (event.type == Event::Type::command) return key(Kind::commands, event.queue.value_or(0));
  if (event.type == Event::Type::overhead) return key(Kind::overheads, thread);
  return event.kind == "start_end" || event.kind == "label" ? key(Kind::free_ranges, 0)
                                                            : key(Kind::nested_ranges, thread);
}

std::string Tracks::name_of(const Key& key, const Event& event) const {
  const auto& [pid, pass, kind, id, domain] = key;
  const std::string ranges = domain.empty() ? "ranges" : fmt::format("{} ranges", domain);
  if (kind == Kind::calls) return "API calls";
  if (kind == Kind::overheads) return fmt::format("Thread {}: waiting for Warpglass", id);
  if (kind == Kind::nested_ranges) return fmt::format("Thread {}: {}", id, ranges);
  if (kind == Kind::free_ranges) return "Process: " + ranges;
  const std::string device = event.device ? device_names_.at(*event.device) : "Device";
  return event.queue ? fmt::format("{}: queue {}", device, id) : device;
}

std::uint32_t Tracks::claim(std::set<std::uint32_t>& taken, std::uint64_t wanted) {
  const auto own = static_cast<std::uint32_t>(wanted);
  if (wanted != 0 && wanted < kFirstMadeUpId && taken.insert(own).second) return own;
  return kFirstMadeUpId + made_up_ids_++;
}

std::uint32_t Tracks::process_of(const Event& event) {
  const auto [place, is_new] = pids_.try_emplace({event.pid, event.pass});
  if (!is_new) return place->second;
  place->second = claim(taken_pids_, event.pid);
  announce_({place->second, 0},
            fmt::format("{}{}{}{}", label_, label_.empty() ? "" : ": ",
                        clip_end(printable(commands_.at(event.pid)), kCommandWidth),
                        event.pass == 1 ? "" : " (the pass for counts)"));
  return place->second;
}

Track Tracks::of(const Event& event) {
  const Key key = key_of(event);
  const Kind kind = std::get<Kind>(key);
  Family& family = families_[key];
  const bool nests = kind == Kind::calls || kind == Kind::nested_ranges;
  const std::size_t row =
      nests ? 0 : family.rows.place(*event.start_ns, *event.start_ns + *event.duration_ns);
  if (row == family.tracks.size()) {
    const std::uint64_t thread = kind == Kind::calls ? event.thread.value_or(0) : 0;
    family.tracks.push_back({process_of(event), claim(taken_tids_, thread)});
    announce_(family.tracks.back(),
              name_of(key, event) + (row == 0 ? "" : fmt::format(", row {}", row + 1)));
  }
  return family.tracks[row];
}

}  // namespace warpglass::report

#include "analysis/overview.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "analysis/ranks.h"

namespace warpglass::analysis {
namespace {

using store::Id;

constexpr Nanoseconds kLatest = Nanoseconds{1} << 52;  // Keeps a damaged file's sums in range.
constexpr Nanoseconds kFinestGrain = 1000;
// Past this many labels, commands are told apart by their names alone.
constexpr std::size_t kMostDetailedLabels = 20'000;
constexpr std::size_t kMostRangeNames = 50'000;

bool absorb(Bar& bar, const Bar& next, Nanoseconds grain) {
  const Nanoseconds start = std::min(bar.start_ns, next.start_ns);
  const Nanoseconds end = std::max(bar.end_ns, next.end_ns);
  if (grain == 0 || end - start > grain) return false;
  const Bar& longer = next.longest_ns > bar.longest_ns ? next : bar;
  bar = {start,       end, bar.busy_ns + next.busy_ns, longer.longest_ns, bar.events + next.events,
         longer.label};
  return true;
}

// Doubles the grain whenever the bars grow too many, so it needs no count in advance.
class Bars {
 public:
  Bars(Overview& overview, std::size_t most) : overview_(overview), most_(most) {}

  void add(std::size_t track, const Bar& bar) {
    std::vector<Bar>& bars = overview_.tracks[track].bars;
    if (!bars.empty() && absorb(bars.back(), bar, overview_.grain_ns)) return;
    bars.push_back(bar);
    if (++count_ > std::max(most_, overview_.tracks.size())) coarsen();
  }

  void merge() {
    const auto is_earlier = [](const Bar& a, const Bar& b) { return a.start_ns < b.start_ns; };
    count_ = 0;
    for (Track& track : overview_.tracks) {
      std::vector<Bar>& bars = track.bars;
      if (!std::is_sorted(bars.begin(), bars.end(), is_earlier)) {
        std::stable_sort(bars.begin(), bars.end(), is_earlier);
      }
      std::size_t kept = 0;
      for (const Bar& bar : bars) {
        if (kept == 0 || !absorb(bars[kept - 1], bar, overview_.grain_ns)) bars[kept++] = bar;
      }
      bars.resize(kept);
      if (kept < bars.capacity() / 4) bars.shrink_to_fit();
      count_ += kept;
    }
  }

 private:
  // Leaves room, so that the next time is far off.
  void coarsen() {
    while (count_ > std::max(most_ - most_ / 8, overview_.tracks.size())) {
      overview_.grain_ns = std::max(2 * overview_.grain_ns, kFinestGrain);
      merge();
    }
  }

  Overview& overview_;
  std::size_t most_;
  std::size_t count_ = 0;
};

using LabelKey = std::array<std::int64_t, 6>;

struct KeyHash {
  std::size_t operator()(const LabelKey& key) const {
    std::uint64_t hash = 0;
    for (const std::int64_t part : key) hash = (hash ^ part) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
  }
};

// Adds an item to a list for each new key.
template <typename Item>
class Index {
 public:
  explicit Index(std::vector<Item>& items) : items_(items) {}

  std::uint32_t of(const LabelKey& key, const auto& make) {
    if (latest_ != nullptr && latest_->first == key) return latest_->second;
    const auto [place, is_new] = places_.try_emplace(key, items_.size());
    if (is_new) items_.push_back(make());
    latest_ = &*place;
    return place->second;
  }
  bool has(const LabelKey& key) const { return places_.contains(key); }

 private:
  std::vector<Item>& items_;
  std::unordered_map<LabelKey, std::uint32_t, KeyHash> places_;
  const std::pair<const LabelKey, std::uint32_t>* latest_ = nullptr;
};

// Numbers different texts from 0.
class Texts {
 public:
  std::size_t number_of(const std::string& text) {
    const auto [place, is_new] = numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(text);
    return place->second;
  }
  const std::string& operator[](std::size_t number) const { return texts_[number]; }
  bool has(const std::string& text) const { return numbers_.contains(text); }
  std::size_t size() const { return texts_.size(); }

 private:
  std::vector<std::string> texts_;
  std::unordered_map<std::string, std::size_t> numbers_;
};

// Adds one file's events. Rows that name missing ones throw std::out_of_range.
class EventScan {
 public:
  EventScan(const store::Reader& reader, std::size_t run, Nanoseconds shift,
            const std::optional<Stretch>& only, Overview& overview, Bars& bars)
      : reader_(reader),
        run_(run),
        shift_(shift),
        only_(only),
        overview_(overview),
        bars_(bars),
        labels_(overview.labels),
        tracks_(overview.tracks),
        processes_(reader.by_id<store::Process>()) {}

  void add_commands() {
    const auto queues = reader_.by_id<store::Queue>();
    const auto devices = reader_.by_id<store::Device>();
    const auto kernels = reader_.by_id<store::KernelName>();
    const auto shapes = reader_.by_id<store::Shape>();
    const auto origins = read_origins(reader_);
    reader_.for_each<store::Command>([&](store::Command row) {
      if (!row.start_ns || !row.duration_ns ||
          !is_shown(row.process, *row.start_ns, *row.duration_ns))
        return;
      if (overview_.labels.size() >= kMostDetailedLabels && !labels_.has(key_of(row))) {
        row.shape = row.origin = std::nullopt;
        row.bytes = 0;
      }
      const std::uint32_t label = labels_.of(key_of(row), [&] {
        Label made{
            .kind = store::name_of(row.kind), .bytes = row.bytes, .instrumented = row.instrumented};
        made.name = row.kernel ? kernels.at(*row.kernel).name : std::string(made.kind);
        if (row.kernel) made.code_hash = kernels.at(*row.kernel).code_hash;
        if (row.shape) made.shape = {shapes.at(*row.shape).lanes, shapes.at(*row.shape).group};
        if (row.origin) made.origin = origins.at(*row.origin);
        return made;
      });
      const std::size_t track = track_of(Track::Kind::queue, row.process, row.queue.value_or(0));
      if (std::string& place = overview_.tracks[track].place; place.empty() && row.queue) {
        if (const auto device = queues.at(*row.queue).device) place = devices.at(*device).name;
      }
      add(track, *row.start_ns, *row.duration_ns, label, row.call.value_or(0));
    });
  }

  void add_calls() {
    const auto names = reader_.by_id<store::CallName>();
    reader_.for_each<store::Call>([&](const store::Call& row) {
      if (!is_shown(row.process, row.start_ns, row.duration_ns)) return;
      const std::uint32_t label = labels_.of({kCall, row.name, static_cast<int>(row.kind)}, [&] {
        return Label{store::name_of(row.kind), names.at(row.name).name};
      });
      add(track_of(Track::Kind::calls, row.process, row.thread), row.start_ns, row.duration_ns,
          label, row.kind == store::CallKind::other ? 0 : row.id);
    });
  }

  void add_ranges() {
    // A name has a row under each parent, so "step 1", "step 2"... multiply those inside them.
    struct Place {
      std::size_t text, domain, depth;
    };
    Texts texts;
    Texts domains;
    std::unordered_map<Id, Place> places;
    reader_.for_each<store::RangeName>([&](const store::RangeName& name) {
      const bool has_room = texts.size() < kMostRangeNames || texts.has(name.name);
      places[name.id] = {texts.number_of(has_room ? name.name : "(other ranges)"),
                         domains.number_of(name.domain),
                         name.parent ? places.at(*name.parent).depth + 1 : 0};
    });
    reader_.for_each<store::Range>([&](const store::Range& row) {
      if (!is_shown(row.process, row.start_ns, row.duration_ns)) return;
      const Place& place = places.at(row.name);
      const LabelKey key{kRange, static_cast<Id>(place.text), static_cast<int>(row.kind)};
      const std::uint32_t label = labels_.of(key, [&] {
        return Label{store::name_of(row.kind), texts[place.text]};
      });
      const Id thread = row.kind == store::RangeKind::process || row.kind == store::RangeKind::label
                            ? 0
                            : row.thread;
      const std::size_t track =
          track_of(Track::Kind::ranges, row.process, thread, static_cast<Id>(place.domain),
                   static_cast<Id>(place.depth));
      overview_.tracks[track].place = domains[place.domain];
      add(track, row.start_ns, row.duration_ns, label, 0);
    });
  }

  void add_overheads() {
    reader_.for_each<store::Overhead>([&](const store::Overhead& row) {
      if (!is_shown(row.process, row.start_ns, row.duration_ns)) return;
      const std::uint32_t label = labels_.of({kOverhead}, [] {
        return Label{"overhead", "waiting for Warpglass"};
      });
      add(track_of(Track::Kind::overheads, row.process, static_cast<Id>(row.thread)), row.start_ns,
          row.duration_ns, label, 0);
    });
  }

 private:
  // The first part of a label's key. A command's is its kind.
  static constexpr std::int64_t kCall = -1;
  static constexpr std::int64_t kRange = -2;
  static constexpr std::int64_t kOverhead = -3;

  static LabelKey key_of(const store::Command& row) {
    return {static_cast<int>(row.kind), row.kernel.value_or(-1),
            row.shape.value_or(-1),     row.origin.value_or(-1),
            row.instrumented ? 1 : 0,   static_cast<std::int64_t>(row.bytes)};
  }

  Stretch on_axis(Nanoseconds start, Nanoseconds duration) const {
    start = std::clamp<Nanoseconds>(start, 0, kLatest) + shift_;
    return {start, start + std::clamp<Nanoseconds>(duration, 0, kLatest)};
  }

  bool is_shown(Id process, Nanoseconds start, Nanoseconds duration) const {
    const auto [from, to] = on_axis(start, duration);
    if (only_ && (to < only_->from_ns || from > only_->to_ns)) return false;
    return processes_.at(process).pass == 1;
  }

  std::size_t track_of(Track::Kind kind, Id process, Id id, Id domain = 0, Id depth = 0) {
    const std::uint32_t pid = processes_.at(process).pid;
    return tracks_.of({static_cast<int>(kind), pid, id, domain, depth}, [&] {
      return Track{kind, run_, pid, static_cast<std::uint64_t>(id), {}, static_cast<size_t>(depth)};
    });
  }

  void add(std::size_t track, Nanoseconds start, Nanoseconds duration, std::uint32_t label,
           Id call) {
    const auto [from, to] = on_axis(start, duration);
    bars_.add(track, {from, to, to - from, to - from, 1, label, std::clamp<Id>(call, 0, kLatest)});
  }

  const store::Reader& reader_;
  std::size_t run_;
  Nanoseconds shift_;
  std::optional<Stretch> only_;
  Overview& overview_;
  Bars& bars_;
  Index<Label> labels_;
  Index<Track> tracks_;
  std::map<Id, store::Process> processes_;
};

auto place_in_list(const Track& track) {
  return std::tuple(track.run, track.pid, track.kind != Track::Kind::queue, track.id, track.kind,
                    std::string_view(track.place), track.depth);
}

}  // namespace

Overview overview_of(const std::vector<ResultFile>& files, std::size_t most_bars,
                     const std::optional<Stretch>& only) {
  Overview overview;
  Bars bars(overview, most_bars);
  const std::vector<Nanoseconds> shifts = shifts_of(files);
  for (std::size_t run = 0; run < files.size(); ++run) {
    const store::Reader& reader = *files[run].reader;
    try {
      EventScan scan(reader, run, std::clamp<Nanoseconds>(shifts[run], 0, kLatest), only, overview,
                     bars);
      scan.add_commands();
      scan.add_ranges();
      scan.add_overheads();
      scan.add_calls();
    } catch (const std::out_of_range&) {
      reader.throw_damaged("its timeline names things that it does not hold");
    }
  }
  bars.merge();
  std::sort(overview.tracks.begin(), overview.tracks.end(),
            [](const Track& a, const Track& b) { return place_in_list(a) < place_in_list(b); });
  return overview;
}

}  // namespace warpglass::analysis

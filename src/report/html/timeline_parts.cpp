// The part `tracks` describes the tracks and labels, and `bars` has each track's bars in turn.
// `sensors` has the samples of power, clocks and activity.
#include <fmt/core.h>

#include <cmath>
#include <deque>

#include "analysis/overview.h"
#include "analysis/sensor_tracks.h"
#include "base/names.h"
#include "report/html/parts.h"
#include "report/json_parts.h"
#include "report/listed_name.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis;

constexpr std::size_t kMostBars = 600'000;  // At most about 8 MB of the page.
constexpr std::size_t kMostSensorSteps = 4000;

void add_varint(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

// A bar is varints: its start less that of the one before, its length, its label and its events.
// A merged one goes on with its busy time. Another has 0 for no call, or else 1 and the zigzag step
// from the track's last call.
void add_bars(std::string& bytes, const Track& track) {
  Nanoseconds start = 0;
  store::Id call = 0;
  for (const Bar& bar : track.bars) {
    add_varint(bytes, bar.start_ns - std::exchange(start, bar.start_ns));
    add_varint(bytes, bar.end_ns - bar.start_ns);
    add_varint(bytes, bar.label);
    add_varint(bytes, bar.events);
    if (bar.events > 1) {
      add_varint(bytes, bar.busy_ns);
    } else if (bar.call == 0) {
      add_varint(bytes, 0);
    } else {
      const store::Id step = bar.call - std::exchange(call, bar.call);
      add_varint(bytes, 1 + (step < 0 ? -2 * step - 1 : 2 * step));
    }
  }
}

Json track_json(const Track& track) {
  constexpr std::array kKinds{"queue", "ranges", "calls", "overheads"};
  return {{"kind", kKinds.at(static_cast<std::size_t>(track.kind))},
          {"run", track.run},
          {"pid", track.pid},
          {"id", track.id},
          {"place", track.place},
          {"depth", track.depth},
          {"bars", track.bars.size()}};
}

Json sensor_json(const SensorTrack& track) {
  const auto step_json = [](const SensorTrack::Step& step) {
    return Json::array({step.start_ns, step.end_ns, std::round(step.value * 10) / 10});
  };
  return {{"device", track.device},
          {"metric", track.metric},
          {"steps", list_of(track.steps, step_json)}};
}

class LabelWriter {
 public:
  Json operator()(const Label& label) {
    Json json;
    json["kind"] = label.kind;
    json["name"] = label.name;
    if (label.kind == "launch") {
      const auto [place, is_new] = short_names_.try_emplace(label.name);
      if (is_new) place->second = listed_name(base::demangled(label.name));
      json["short_name"] = place->second;
      if (label.code_hash != 0) json["code_hash"] = format_hash(label.code_hash);
    }
    if (label.shape) {
      json["lanes"] = label.shape->lanes;
      json["group"] = group_json(*label.shape);
    }
    if (label.bytes > 0) json["bytes"] = label.bytes;
    if (label.instrumented) json["instrumented"] = true;
    if (const auto& origin = label.origin) {
      if (!origin->operators.empty()) json["operator"] = origin->operators.back();
      if (origin->line) json["line"] = fmt::format("{}:{}", origin->line->file, origin->line->line);
    }
    return json;
  }

 private:
  std::map<std::string, std::string> short_names_;
};

std::string parts_of(const Overview& overview) {
  std::string bars;
  for (const Track& track : overview.tracks) add_bars(bars, track);
  Json json;
  json["grain_ns"] = overview.grain_ns;
  json["tracks"] = list_of(overview.tracks, track_json);
  json["labels"] = list_of(overview.labels, LabelWriter());
  return packed_part("tracks", dump(json, -1)) + packed_part("bars", bars);
}

}  // namespace

std::string timeline_parts(const std::vector<std::filesystem::path>& results) {
  std::deque<store::Reader> readers;
  std::vector<ResultFile> files;
  files.reserve(results.size());
  for (const std::filesystem::path& path : results) {
    files.push_back({path, &readers.emplace_back(path)});
  }
  const Json sensors = list_of(sensor_tracks(files, kMostSensorSteps), sensor_json);
  return parts_of(overview_of(files, kMostBars)) + json_part("sensors", dump(sensors, -1));
}

std::string stretch_parts(const std::vector<ResultFile>& files, Nanoseconds from, Nanoseconds to) {
  return parts_of(overview_of(files, kMostBars, Stretch{from, to}));
}

}  // namespace warpglass::report

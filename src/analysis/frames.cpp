#include "analysis/frames.h"

#include <algorithm>
#include <map>

namespace warpglass::analysis {

std::optional<double> FrameSummary::per_second() const {
  if (!unmodified || unmodified->total_ns == 0) return std::nullopt;
  return 1e9 * static_cast<double>(unmodified->samples) / static_cast<double>(unmodified->total_ns);
}

std::vector<FrameSummary> frames_of(const store::Reader& reader, std::size_t run) {
  struct Lengths {
    std::vector<Nanoseconds> unmodified;
    std::vector<Nanoseconds> counted;
  };
  const auto processes = reader.by_id<store::Process>();
  std::map<std::pair<store::Id, std::uint64_t>, Lengths> swapchains;
  for (const store::SpanKind kind : {store::SpanKind::frame, store::SpanKind::counted_frame}) {
    for (const store::Span& frame : reader.spans(kind)) {
      if (!frame.end_ns || processes.at(frame.process.value_or(0)).pass != 1) continue;
      Lengths& lengths = swapchains[{*frame.process, frame.thread.value_or(0)}];
      (kind == store::SpanKind::frame ? lengths.unmodified : lengths.counted)
          .push_back(*frame.end_ns - frame.start_ns);
    }
  }
  std::vector<FrameSummary> all;
  for (auto& [key, lengths] : swapchains) {
    std::vector<Nanoseconds>& own = lengths.unmodified;
    FrameSummary& summary =
        all.emplace_back(FrameSummary{run, processes.at(key.first).pid, key.second,
                                      statistics_of(own), 0, statistics_of(lengths.counted)});
    std::ranges::sort(own);
    if (!own.empty()) summary.p99_ns = own[(own.size() * 99 + 99) / 100 - 1];
  }
  return all;
}

}  // namespace warpglass::analysis

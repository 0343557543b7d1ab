// The parts `kernel-N`, `code-N`, `source-N` and `ranges`. The page unpacks each when it is needed.
#include <fmt/core.h>

#include <algorithm>

#include "report/html/code_json.h"
#include "report/html/kernel_json.h"
#include "report/html/parts.h"

namespace warpglass::report {
namespace {

using namespace analysis;

// Kernels come longest first, and those that find no room go without their details.
constexpr std::size_t kMostKernelBytes = 8'000'000;
constexpr std::size_t kMostRanges = 5000;

class KernelParts {
 public:
  void add(std::size_t index, const KernelSummary& kernel) {
    Json json = kernel_details_json(kernel);
    Json& sources = json["sources"] = Json::array();
    for (const auto& [path, text] : kernel.sources) {
      const auto [source, is_new] = sources_.try_emplace(text, sources_.size());
      if (is_new) html_ += packed_part(fmt::format("source-{}", source->second), text);
      sources.push_back(Json::array({path, source->second}));
    }
    html_ += packed_part(fmt::format("kernel-{}", index), dump(json, -1));
    if (const Results* hotspots = kernel.hotspots()) {
      html_ += packed_part(fmt::format("code-{}", index), code_json(*hotspots, kernel.loops));
    }
  }

  const std::string& html() const { return html_; }

 private:
  std::string html_;
  std::map<std::string_view, std::size_t> sources_;  // By text, which kernels often share.
};

Json range_json(const RangeSummary& range) {
  Json json;
  json["name"] = range.name;
  json["parent"] = or_null(range.parent);
  json["depth"] = range.depth;
  json["count"] = range.count;
  json["host_ns"] = range.host_ns;
  json["launches"] = range.share.launches;
  json["time_ns"] = or_null(range.share.time_ns);
  json["kernels"] = list_of(range.kernels, [](const Portion& each) {
    return Json::array({each.index, each.share.time_ns.value_or(0)});
  });
  return json;
}

// A range's children follow it, so the first few are a whole tree.
std::string ranges_part(const std::vector<RangeSummary>& ranges) {
  Json json;
  json["all"] = ranges.size();
  json["ranges"] =
      list_of(std::span(ranges).first(std::min(ranges.size(), kMostRanges)), range_json);
  return packed_part("ranges", dump(json, -1));
}

}  // namespace

std::string detail_parts(const Summary& summary) {
  KernelParts kernels;
  for (std::size_t i = 0; i < summary.kernels.size(); ++i) {
    if (kernels.html().size() < kMostKernelBytes) kernels.add(i, summary.kernels[i]);
  }
  return kernels.html() + ranges_part(summary.ranges);
}

}  // namespace warpglass::report

#include "cli/analyze_options.h"

#include <algorithm>
#include <filesystem>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/sizes.h"

namespace warpglass::cli {
namespace {

std::string format_of(const AnalyzeOptions& options) {
  if (!options.format.empty()) return options.format;
  std::string ending = base::plain_spelling(options.output.substr(options.output.rfind('.') + 1));
  if (ending == "json" || ending == "isa" || ending == "dot") return ending;
  return ending == "s" || ending == "asm" || ending == "sass" ? "isa" : "text";
}

double filter_passes(const std::string& text) {
  const std::string name = base::plain_spelling(text);
  if (name == "point" || name == "nearest" || name == "bilinear" || name == "linear") return 1;
  if (name == "trilinear") return 2;
  for (const int samples : {2, 4, 8, 16}) {
    const std::string digits = std::to_string(samples);
    for (const char* start : {"", "aniso", "aniso-", "anisotropic-"}) {
      if (name == start + digits || name == start + digits + 'x') return 2 * samples;
    }
  }
  throw base::Error(
      "there is no filter named '" + text + "'",
      "--filtering takes point, bilinear, trilinear, or anisotropic as 2x, 4x, 8x or 16x");
}

void add_trips(const std::string& text, AnalyzeRequest& request) {
  if (std::error_code ignored;
      std::filesystem::is_regular_file(text, ignored) || text.ends_with(".wg")) {
    return request.results.push_back(text);
  }
  for (const std::string_view item : base::split(text, ',')) {
    const std::size_t equals = item.find('=');
    const auto trips = base::parse_amount(item.substr(equals + 1));
    const std::string_view place = base::trim(item.substr(0, equals));
    const std::size_t colon = place.rfind(':');
    const auto line = base::parse_amount(place.substr(colon + 1));
    const bool is_second = equals == std::string_view::npos && request.settings.trips.of_others;
    if (!trips || !line || is_second) {
      throw base::Error(
          "--trips cannot be '" + text + "'",
          "give one number for all loops, LINE=N or FILE:LINE=N for one, or a result file");
    }
    if (equals == std::string_view::npos) {
      request.settings.trips.of_others = static_cast<double>(*trips);
      continue;
    }
    const std::filesystem::path file =
        colon == std::string_view::npos ? "" : place.substr(0, colon);
    request.settings.trips.by_line.push_back(
        {file.filename(), static_cast<std::uint32_t>(*line), static_cast<double>(*trips)});
  }
}

}  // namespace

AnalyzeRequest read_request(const AnalyzeOptions& options) {
  AnalyzeRequest request{.format = format_of(options)};
  for (const std::string& list : options.targets) {
    for (const std::string_view name : base::split(list, ',')) {
      if (base::trim(name).empty()) continue;
      const device::Device target = device::find_device(name);
      if (std::ranges::count(request.targets, target.name(), &device::Device::name) == 0)
        request.targets.push_back(target);
    }
  }
  analysis::offline::Settings& settings = request.settings;
  if (options.group) settings.group = extent_of("--group", *options.group);
  if (options.global) settings.lanes = extent_of("--global", *options.global);
  if (options.shared_mem)
    settings.dynamic_shared_bytes = amount_of("--dynamic-shared", *options.shared_mem);
  if (options.filtering) settings.filter_passes = filter_passes(*options.filtering);
  if (const auto& share = options.cache_hits) {
    settings.cache_hits =
        static_cast<double>(amount_of("--cache-hits", share->substr(0, share->rfind('%')))) / 100;
    if (settings.cache_hits > 1)
      throw base::Error("--cache-hits cannot be " + *share, "give a percentage from 0 to 100");
  }
  if (options.max_registers)
    request.max_registers = positive_amount_of("--max-registers", *options.max_registers);
  for (const std::string& text : options.trips) add_trips(text, request);
  return request;
}

}  // namespace warpglass::cli

#include <array>
#include <cmath>

#include "analysis/time_basis.h"
#include "report/diff.h"
#include "report/json_parts.h"

namespace warpglass::report {
namespace {

using namespace analysis;

// JSON has no infinity.
Json change_json(const Change& change) {
  const std::optional<double> percent = change.percent();
  return {{"old", or_null(change.before.value())},
          {"new", or_null(change.after.value())},
          {"compared", percent.has_value()},
          {"percent", percent && std::isfinite(*percent) ? Json(*percent) : Json()}};
}

Json both(Json before, Json after) {
  return {{"old", std::move(before)}, {"new", std::move(after)}};
}

Json shape_diff_json(const ShapeDiff& shape) {
  const Change& counts = shape.lane_instructions;
  return {{"lanes", shape.shape.lanes},
          {"group", group_json(shape.shape)},
          {"launches", both(shape.old_launches, shape.new_launches)},
          {"instrumented_launches", both(counts.before.launches, counts.after.launches)},
          {"lane_instructions", change_json(counts)},
          {"warp_instructions", change_json(shape.warp_instructions)},
          {"bytes", change_json(shape.bytes)},
          {"median_ns", change_json(shape.time_ns)}};
}

Json place_json(const std::optional<HotLine>& line) {
  if (!line) return {};
  return {{"file", line->file}, {"line", line->line}, {"text", or_null(line->text)}};
}

Json line_diff_json(const LineDiff& line) {
  Json json = both(place_json(line.lines.before), place_json(line.lines.after));
  json["status"] = line.lines.status();
  json["lane_instructions"] = change_json(line.lane_instructions);
  return json;
}

Json kernel_side_json(const KernelSide& side) {
  if (side.kernels.empty()) return {};
  return {{"name", side.kernels.front()->name},
          {"variants", side.kernels.size()},
          {"launches", side.launches},
          {"instrumented_launches", side.counted_launches},
          {"time_ns", or_null(side.time_ns)},
          {"time_basis", side.time_ns ? Json(name_of(side.time_basis)) : Json()},
          {"level", or_null(side.level)}};
}

Json kernel_diff_json(const KernelDiff& kernel) {
  const std::optional<Obstacle>& obstacle = kernel.obstacle;
  return {{"name", kernel.kernel().name},
          {"api", kernel.kernel().api},
          {"status", obstacle ? obstacle->code : "compared"},
          {"reason", obstacle ? Json(obstacle->remark.text) : Json()},
          {"remedy", obstacle ? or_null(obstacle->remark.remedy) : Json()},
          {"notes", kernel.notes},
          {"old", kernel_side_json(kernel.before)},
          {"new", kernel_side_json(kernel.after)},
          {"shapes", list_of(kernel.shapes, shape_diff_json)},
          {"lines", list_of(kernel.lines, line_diff_json)}};
}

Json side_json(const DiffSide& side) {
  const RunSummary& run = side.summary->runs.at(0);
  return {{"file", run.file},
          {"command", run.run.command},
          {"host", run.run.host},
          {"started", run.run.started},
          {"scope", or_null(side.details.scope)}};
}

Json gate_json(const Diff& diff, const Gate& gate) {
  constexpr std::array kOutcomes{"passed", "failed", "nothing_compared"};
  const auto excess_json = [&](const Excess& each) {
    Json json = {{"kernel", each.kernel},
                 {"name", diff.kernels[each.kernel].kernel().name},
                 {"lanes", each.shape.lanes},
                 {"group", group_json(each.shape)},
                 {"figure", each.figure}};
    json.update(change_json(each.change));
    return json;
  };
  return {{"limit_percent", gate.limit_percent},
          {"outcome", kOutcomes.at(static_cast<std::size_t>(gate.outcome))},
          {"excesses", list_of(gate.excesses, excess_json)}};
}

}  // namespace

void write_diff_json(std::ostream& out, const Diff& diff, const std::optional<Gate>& gate) {
  const Json json = {{"schema", kSchema},
                     {"old", side_json(diff.before)},
                     {"new", side_json(diff.after)},
                     {"notes", diff.notes},
                     {"compared_kernels", diff.compared_kernels()},
                     {"gate", gate ? gate_json(diff, *gate) : Json()},
                     {"kernels", list_of(diff.kernels, kernel_diff_json)}};
  write_document(out, json);
}

}  // namespace warpglass::report

#include <algorithm>

#include "base/names.h"
#include "report/json_parts.h"
#include "report/offline/analysis.h"
#include "report/offline/figures.h"

namespace warpglass::report {
namespace {

using namespace analysis::offline;

Json with_line(const Kernel& code, const std::optional<SourceLine>& line, Json json) {
  json["file"] = line ? Json(code.files[line->file].path) : Json();
  json["line"] = line ? Json(line->line) : Json();
  return json;
}

Json blocks_json(const Kernel& code, const Estimate& estimate) {
  Json blocks = list_of(code.blocks, [&](const Block& block) {
    return Json{{"id", block.id},
                {"function", code.functions[block.function].name},
                {"address", code.instructions[block.first].address},
                {"instructions", block.size},
                {"runs", estimate.runs[block.id]},
                {"next", Json::array()}};
  });
  for (const Edge& edge : code.edges) {
    if (edge.to) blocks[edge.from]["next"].push_back(*edge.to);
  }
  return blocks;
}

void add_estimate(const Study& study, const Estimate& estimate, Json& json) {
  const Kernel& code = study.kernel.code;
  json["instructions"] = code.instructions.size();
  json["alu_fetch_ratio"] = or_null(estimate.alu_fetch_ratio);
  json["bottleneck"] = name_of(estimate.bottleneck);
  json["limit"] = name_of(estimate.limit);
  json["reason"] = reason_for_bottleneck(study);
  json["peak_live_registers"] = std::ranges::max(estimate.live);
  json["fetch_depth"] = estimate.fetch_depth;
  json["chases_pointers"] = estimate.chases_pointers;
  json["assumes_trips"] = estimate.has_assumed_trips();
  json["cycles_per_warp"] = estimate.cycles;
  json["lone_warp_cycles"] = estimate.lifetime;
  json["lanes_per_clock"] = estimate.lanes_per_cycle;
  json["lanes_per_second"] = 1e9 * estimate.lanes_per_cycle * estimate.rates.gigahertz;
  json["time_ns"] = or_null(estimate.time_ns);
  for (std::size_t index = 0; index < isa::kCategories; ++index) {
    json["classes"][std::string(name_of(static_cast<isa::Category>(index)))] = {
        {"instructions", estimate.instructions.at(index)}, {"run", estimate.executed.at(index)}};
  }
  for (std::size_t index = 0; index < kUnits; ++index) {
    const auto [shortest, typical, longest] = estimate.units.at(index);
    json["units"][std::string(name_of(static_cast<Unit>(index)))] = {
        {"shortest", shortest}, {"typical", typical}, {"longest", longest}};
  }
  json["loops"] = list_of(estimate.loops, [&](const Loop& loop) {
    return with_line(code, loop.line,
                     {{"head", loop.head},
                      {"parent", or_null(loop.parent)},
                      {"blocks", loop.blocks},
                      {"turns", loop.turns},
                      {"unrolling", loop.unrolling},
                      {"basis", name_of(loop.basis)}});
  });
  json["blocks"] = blocks_json(code, estimate);
  json["lines"] = list_of(lines_of(study), [&](const auto& each) {
    const auto& [instructions, executed, live] = each.second;
    return with_line(code, each.first,
                     {{"instructions", instructions}, {"run", executed}, {"live_registers", live}});
  });
  json["isa"] = listing_of(study);
}

Json study_json(const Study& study) {
  const isa::Allocation& own = study.kernel.allocation;
  Json json{{"name", base::demangled(study.kernel.code.name)},
            {"mangled_name", study.kernel.code.name},
            {"target", study.device.family->name},
            {"device", study.device.name()},
            {"registers", own.registers},
            {"scalar_registers", or_null(own.scalar_registers)},
            {"spill_bytes", or_null(own.spill_bytes)},
            {"scratch_bytes", own.scratch_bytes},
            {"shared_bytes", own.shared_bytes},
            {"warp_size", own.warp_size},
            {"group", study.launch.group},
            {"warps_in_flight", study.warps_in_flight},
            {"theoretical_occupancy", study.occupancy.theoretical},
            {"limiters",
             list_of(study.occupancy.limiters, [](device::Limiter each) { return name_of(each); })},
            {"warnings", study.kernel.warnings}};
  for (const char* field : {"instructions", "alu_fetch_ratio", "bottleneck", "isa"})
    json[field] = nullptr;
  if (study.estimate) add_estimate(study, *study.estimate, json);
  json["display"] = list_of(figures_of(study), [](const StudyFigure& figure) {
    return Json::array({figure.section, figure.label, figure.meaning, figure.text});
  });
  return json;
}

}  // namespace

void write_analysis_json(std::ostream& out, const Studies& studies) {
  write_document(out, {{"schema", kSchema}, {"kernels", list_of(studies, study_json)}});
}

}  // namespace warpglass::report

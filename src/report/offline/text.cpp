#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/names.h"
#include "report/occupancy_words.h"
#include "report/offline/analysis.h"
#include "report/offline/figures.h"
#include "report/units.h"

namespace warpglass::report {
namespace {

using namespace analysis::offline;
using Fit = Column::Fit;
using Targets = std::vector<const Study*>;

constexpr std::size_t kMostLoops = 6;

std::string target_of(const Study& study) {
  return std::string(study.device.product.empty() ? study.device.family->name
                                                  : std::string_view(study.device.product));
}

std::vector<Targets> by_kernel(const Studies& studies) {
  std::vector<Targets> kernels;
  std::map<std::string_view, std::size_t> places;
  for (const Study& study : studies) {
    const auto [place, is_new] = places.try_emplace(study.kernel.code.name, kernels.size());
    if (is_new) kernels.emplace_back();
    kernels[place->second].push_back(&study);
  }
  return kernels;
}

// Returns the rows whose meanings found no room.
std::vector<Cells> add_figures(Page& page, const Targets& targets) {
  std::vector<Column> columns{{"", Fit::text}};
  std::vector<std::vector<StudyFigure>> figures;
  for (const Study* study : targets) {
    columns.push_back({target_of(*study)});
    figures.push_back(figures_of(*study));
  }
  columns.push_back({"", Fit::elastic, Style::faint});
  std::vector<Cells> rows;
  std::string_view section;
  for (std::size_t index = 0; index < figures[0].size(); ++index) {
    if (std::ranges::all_of(figures, [&](const auto& each) { return each[index].text.empty(); }))
      continue;
    const StudyFigure& first = figures[0][index];
    if (std::exchange(section, first.section) != first.section) {
      rows.emplace_back(columns.size()).front() = section;
    }
    Cells& row = rows.emplace_back(Cells{"  " + std::string(first.label)});
    for (const auto& each : figures)
      row.push_back(each[index].text.empty() ? "-" : each[index].text);
    row.emplace_back(first.meaning);
  }
  std::size_t width = 0;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    std::size_t widest = columns[column].title.size();
    for (const Cells& row : rows) widest = std::max(widest, row[column].size());
    width += widest + 2;
  }
  std::vector<Cells> meanings;
  if (width > page.width()) {
    columns.pop_back();
    for (Cells& row : rows) {
      if (!row.back().empty()) meanings.push_back({row.front(), row.back()});
      row.pop_back();
    }
  }
  page.table(columns, std::move(rows), false);
  return meanings;
}

void add_loops(Page& page, const Targets& targets, bool all) {
  std::vector<Cells> rows;
  std::size_t loops = 0;
  for (const Study* study : targets) {
    if (!study->estimate) continue;
    const Kernel& code = study->kernel.code;
    const SourceTexts texts(code);
    std::size_t shown = 0;
    for (const Loop& loop : study->estimate->loops) {
      ++loops;
      if (!all && (study->estimate->runs[loop.head] == 0 || ++shown > kMostLoops)) continue;
      rows.push_back({target_of(*study),
                      loop.line ? place_of(code, loop.line) : fmt::format("B{}", loop.head),
                      fmt::format("{:g}", loop.turns),
                      loop.basis == Basis::constant ? "" : format_exact(loop.unrolling),
                      std::string(name_of(loop.basis)), texts[loop.line]});
    }
  }
  if (rows.empty()) return;
  page.gap();
  const std::size_t shown = rows.size();
  page.table({{"Loops", Fit::text},
              {"line", Fit::text},
              {"turns"},
              {"unrolled"},
              {"trips are", Fit::text},
              {"source", Fit::elastic}},
             std::move(rows), true);
  page.rest(loops, shown, "loop", "loops");
  page.aside("Each turn of a loop that is unrolled does that many trips of the source's.", "  ");
}

void add_units(Page& page, const Study& study, const Estimate& estimate) {
  std::vector<Cells> rows;
  for (std::size_t index = 0; index < kUnits; ++index) {
    const UnitLoad& load = estimate.units.at(index);
    if (load.longest == 0) continue;
    rows.push_back({std::string(describe(static_cast<Unit>(index))), format_real(load.shortest),
                    format_real(load.typical), format_real(load.longest),
                    page.bar(std::min(load.typical / estimate.cycles, 1.0))});
  }
  page.gap();
  page.table({{"Cycles on " + target_of(study), Fit::text},
              {"shortest"},
              {"typical"},
              {"longest"},
              {"of the time", Fit::text}},
             std::move(rows), true);
  page.aside("For one warp, if that part were the only limit. The parts work side by side.", "  ");
}

void add_lines(Page& page, const Study& study) {
  const Kernel& code = study.kernel.code;
  const SourceTexts texts(code);
  std::vector<Cells> rows;
  for (const auto& [line, figures] : lines_of(study)) {
    rows.push_back({place_of(code, line), format_exact(figures.instructions),
                    format_real(figures.executed), format_exact(figures.live_registers),
                    texts[line]});
  }
  if (rows.empty()) return;
  page.gap();
  page.table({{"Lines on " + target_of(study), Fit::text},
              {"instructions"},
              {"run by a warp"},
              {"live registers"},
              {"source", Fit::elastic}},
             std::move(rows), true);
}

void add_remarks(Page& page, const Targets& targets) {
  page.gap();
  for (const Study* study : targets) {
    if (!study->estimate) continue;
    page.paragraph(
        fmt::format("  {}: {}. ", target_of(*study), name_of(study->estimate->bottleneck)),
        reason_for_bottleneck(*study), Style::bold, kEvery);
  }
  for (const Study* study : targets) {
    for (const std::string& warning : study->kernel.warnings)
      page.paragraph("  Warning: ", target_of(*study) + ": " + warning, Style::warning, kEvery);
  }
}

void add_assumptions(Page& page, const Studies& studies) {
  std::set<std::string> devices;
  for (const Study& study : studies)
    devices.insert(target_of(study) + ": " + describe_device(study.device));
  page.gap();
  if (std::ranges::any_of(studies, [](const Study& each) {
        return each.estimate && each.estimate->has_assumed_trips();
      })) {
    page.aside(fmt::format(
        "~ rests on {} assumed trips of a loop: give --trips N, LINE=N or a result file.",
        kAssumedTrips));
  }
  page.aside(
      "Estimates are modelled, with nothing in the caches unless --cache-hits says so. On AMD and "
      "Intel they take every access "
      "to be coalesced, and are unchecked on hardware.");
  for (const std::string& device : devices) page.aside(device, "  ");
  page.aside("More: --all | --format isa | --format dot | --format json");
}

}  // namespace

void write_analysis_text(std::ostream& out, const Studies& studies, bool all,
                         const Terminal& terminal) {
  Page page(terminal);
  std::vector<Cells> meanings;
  for (const Targets& targets : by_kernel(studies)) {
    page.gap();
    page.heading(base::demangled(targets[0]->kernel.code.name));
    for (const Cells& row : add_figures(page, targets)) {
      if (std::ranges::count(meanings, row) == 0) meanings.push_back(row);
    }
    add_loops(page, targets, all);
    add_remarks(page, targets);
    for (const Study* study : all ? targets : Targets()) {
      if (study->estimate) add_units(page, *study, *study->estimate);
      add_lines(page, *study);
    }
  }
  if (!meanings.empty()) {
    page.gap();
    page.table({{"What the figures mean", Fit::text}, {"", Fit::elastic, Style::faint}},
               std::move(meanings), true);
  }
  add_assumptions(page, studies);
  page.write(out);
}

void write_analysis_changes(std::ostream& out, const Studies& before, const Studies& now,
                            const Terminal& terminal) {
  const auto key_of = [](const Study& each) {
    return std::pair(base::demangled(each.kernel.code.name), target_of(each));
  };
  std::vector<Cells> rows;
  for (const Study& study : now) {
    const auto [kernel, target] = key_of(study);
    const auto earlier = std::ranges::find(before, key_of(study), key_of);
    if (earlier == before.end()) {
      rows.push_back({kernel, target, "is new", "", ""});
      continue;
    }
    const std::vector<StudyFigure> old = figures_of(*earlier);
    const std::vector<StudyFigure> fresh = figures_of(study);
    for (std::size_t index = 0; index < old.size(); ++index) {
      if (old[index].text != fresh[index].text)
        rows.push_back(
            {kernel, target, std::string(old[index].label), old[index].text, fresh[index].text});
    }
  }
  for (const Study& study : before) {
    const auto [kernel, target] = key_of(study);
    if (std::ranges::count(now, key_of(study), key_of) == 0)
      rows.push_back({kernel, target, "is gone", "", ""});
  }
  Page page(terminal);
  if (rows.empty()) page.heading("No figure has changed.");
  if (!rows.empty())
    page.table(
        {{"Changes", Fit::elastic}, {"target", Fit::text}, {"figure", Fit::text}, {"was"}, {"is"}},
        std::move(rows), true);
  page.write(out);
}

}  // namespace warpglass::report

#include <fmt/core.h>

#include <algorithm>

#include "base/names.h"
#include "base/text.h"
#include "report/listed_name.h"
#include "report/text.h"
#include "report/tool_text.h"
#include "report/units.h"
#include "report/view_text.h"

namespace warpglass::report {
namespace {

using namespace analysis;

constexpr std::size_t kMostSites = 20;

std::string what_of(const TraceSite& site) {
  if (site.access)
    return fmt::format("{} {}", name_of(site.access->space), name_of(site.access->kind));
  if (site.place == Place::block && site.block) return fmt::format("block {}", site.block->id);
  return site.instruction ? site.instruction->opcode : std::string(name_of(site.place));
}

WorkedView sites_of(const TraceSums& trace) {
  const auto column = [](const char* heading, Format format) {
    return ViewColumn{.heading = heading, .format = format};
  };
  WorkedView table{
      .view = {.title = "Records by site",
               .columns = {column("line", Format::line), column("site", Format::plain),
                           column("records", Format::number), column("addresses", Format::number),
                           column("source", Format::source)}},
      .is_key = {true, true, false, false, true}};
  for (const auto& [site, records, addresses] : trace.sites) {
    table.rows.push_back({{site.line > 0 ? ViewCell{site.file, site.line} : ViewCell{},
                           {what_of(site)},
                           {records},
                           {trace.addresses > 0 ? Value(addresses) : Value()},
                           {site.source.empty() ? Value() : Value(site.source)}}});
  }
  return table;
}

std::string facts_of(const TraceSums& trace) {
  const TraceHeader& header = trace.header;
  std::string facts = format_count(trace.records, "record", "records");
  if (header.warp_size > 1) {
    facts += fmt::format(" of {}warps of {}", header.warps_are_modelled ? "modelled " : "",
                         header.warp_size);
  } else {
    facts += " of single lanes";
  }
  if (trace.addresses > 0) facts += ", " + format_count(trace.addresses, "address", "addresses");
  return facts + describe_gaps(header.coverage);
}

}  // namespace

void write_traces(std::ostream& out, const std::vector<TraceSums>& traces, const Terminal& terminal,
                  bool all) {
  Page page(terminal);
  for (const TraceSums& trace : traces) {
    const TraceHeader& header = trace.header;
    page.gap();
    page.heading(listed_name(base::demangled(header.kernel)) + ": " + header.tool,
                 fmt::format("  launch {} of process {}", header.launch, header.pid));
    page.path("  Trace: ", base::quote_for_shell(trace.path),
              header.isa + " on " + header.device.name);
    page.paragraph("  ", facts_of(trace), Style::plain, 3);
    add_view(page, sites_of(trace), all ? kEvery : kMostSites);
  }
  page.gap();
  page.aside("`--format csv` lists the records.");
  page.write(out);
}

}  // namespace warpglass::report

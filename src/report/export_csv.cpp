#include <fmt/core.h>

#include "analysis/time_basis.h"
#include "analysis/timeline.h"
#include "report/csv.h"
#include "report/event_stream.h"
#include "report/exports.h"
#include "report/listed_name.h"
#include "report/units.h"
#include "store/run_details.h"

namespace warpglass::report {
namespace {

using namespace analysis;

std::string short_cell(std::string_view name) {
  return csv_text(listed_name(name));
}

// Adds cells to a row that has its first one. Texts must have been through csv_text.
class Row {
 public:
  explicit Row(PieceWriter& out) : out_(out) {}

  template <typename... Cells>
  void add(const Cells&... cells) {
    ((out_.add(","), put(cells)), ...);
  }

 private:
  void put(const auto& cell) { out_.add(cell); }
  void put(double real) { out_.add(fmt::format("{}", real)); }
  template <typename T>
  void put(const std::optional<T>& cell) {
    if (cell) put(*cell);
  }

  PieceWriter& out_;
};

template <typename T>
std::optional<T> only_if(bool is_known, T value) {
  return is_known ? std::optional(value) : std::nullopt;
}

// As in the tools' tables.
std::string kernel_cells(const KernelSummary& kernel) {
  return short_cell(kernel.name) + "," + (kernel.hash != 0 ? format_hash(kernel.hash) : "");
}

class TimelineCsv {
 public:
  TimelineCsv(PieceWriter& out, std::optional<std::uint32_t> rank) : out_(out), rank_(rank) {}

  void add(const Event& event) {
    const bool is_command = event.type == Event::Type::command;
    const bool has_status = is_command || event.type == Event::Type::call;
    out_.add(name_of(event.type));
    Row row(out_);
    row.add(is_command ? kernel_names_(event.name) : texts_(event.name), event.kind, event.run,
            rank_, event.pass, event.pid, event.thread, event.start_ns, event.duration_ns,
            only_if(!is_command && event.type != Event::Type::overhead, event.overhead_ns),
            event.call, only_if(has_status, event.status), only_if(has_status, event.bytes),
            event.queue, event.device, is_command ? store::name_of(event.state) : "",
            texts_(event.domain), event.ranges.empty() ? "" : texts_(event.ranges.back()));
    if (!event.shape) return out_.add(",,,,,,,\n");
    const auto& [lanes, group] = *event.shape;
    row.add(event.instrumented ? 1 : 0, lanes[0], lanes[1], lanes[2]);
    for (const std::uint32_t size : group) row.add(only_if(group[0] != 0, size));
    out_.add("\n");
  }

 private:
  PieceWriter& out_;
  std::optional<std::uint32_t> rank_;
  TextCache texts_{csv_text};
  TextCache kernel_names_{short_cell};
};

}  // namespace

void write_timeline_csv(std::ostream& out, const std::vector<ResultFile>& files) {
  PieceWriter pieces(out);
  pieces.add(
      "type,name,kind,run,rank,pass,pid,thread,start_ns,duration_ns,overhead_ns,call,status,bytes,"
      "queue,device,state,domain,range,instrumented,lanes_x,lanes_y,lanes_z,group_x,group_y,"
      "group_z\n");
  EventStream stream;
  for (const ResultFile& file : files) {
    TimelineCsv rows(pieces, store::details_of(*file.reader).rank);
    stream.read(*file.reader, [&](const Event& event) { rows.add(event); });
  }
  pieces.flush();
}

void write_kernels_csv(std::ostream& out, const Summary& summary,
                       const std::vector<std::size_t>& kernels) {
  PieceWriter pieces(out);
  pieces.add(
      "kernel,hash,api,launches,time_ns,time_basis,min_ns,median_ns,p95_ns,max_ns,"
      "instrumented_launches,level,lane_instructions,enabled_lane_instructions,warp_instructions,"
      "lane_efficiency,global_load_bytes,global_store_bytes,global_atomic_bytes,flops,skip_reason,"
      "name\n");
  Row row(pieces);
  for (const std::size_t i : kernels) {
    const KernelSummary& kernel = summary.kernels[i];
    pieces.add(kernel_cells(kernel));
    row.add(csv_text(kernel.api), kernel.launches, kernel.time_ns,
            kernel.time_ns ? name_of(kernel.time_basis) : "");
    const Statistics times = kernel.unmodified.value_or(Statistics{});
    for (const Nanoseconds time : {times.min_ns, times.median_ns, times.p95_ns, times.max_ns}) {
      row.add(only_if(times.samples > 0, time));
    }
    const Counts counts = kernel.counts.value_or(Counts{});
    row.add(kernel.counted_launches, kernel.counts ? csv_text(kernel.twins.front().level) : "",
            counts.lane_instructions, counts.enabled_lane_instructions, counts.warp_instructions,
            counts.lane_efficiency, counts.global_load_bytes, counts.global_store_bytes,
            counts.global_atomic_bytes, counts.flops,
            kernel.skip ? csv_text(kernel.skip->text) : "", csv_text(kernel.name));
    pieces.add("\n");
  }
  pieces.flush();
}

void write_lines_csv(std::ostream& out, const Summary& summary,
                     const std::vector<std::size_t>& kernels) {
  PieceWriter pieces(out);
  pieces.add(
      "kernel,hash,instrumented_launches,level,file,line,executions,lane_instructions,"
      "enabled_lane_instructions,warp_instructions,text\n");
  for (const std::size_t i : kernels) {
    const KernelSummary& kernel = summary.kernels[i];
    const std::string lead = kernel_cells(kernel);
    for (const HotLine& line : kernel.lines) {
      pieces.add(lead);
      Row(pieces).add(kernel.counted_launches, csv_text(kernel.twins.front().level),
                      csv_text(line.file), line.line, line.executions, line.lane_instructions,
                      line.enabled_lane_instructions, line.warp_instructions,
                      csv_text(line.text.value_or("")));
      pieces.add("\n");
    }
  }
  pieces.flush();
}

void write_ranks_csv(std::ostream& out, const Summary& summary, const Job& job) {
  PieceWriter pieces(out);
  pieces.add("rank,run,file,host,exit_status,wall_ns,launches,kernel_ns,time_basis,busy_ns\n");
  for (const Rank& rank : job.ranks) {
    const RunSummary& run = summary.runs[rank.run];
    pieces.add(rank.number);
    Row(pieces).add(rank.run, csv_text(run.file), csv_text(run.run.host), run.run.exit_status,
                    run.run.wall_ns, rank.launches, rank.kernel_ns, name_of(rank.time_basis),
                    rank.busy_ns);
    pieces.add("\n");
  }
  pieces.flush();
}

}  // namespace warpglass::report

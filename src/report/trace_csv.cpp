#include <array>
#include <bit>
#include <charconv>

#include "base/names.h"
#include "report/csv.h"
#include "report/listed_name.h"

namespace warpglass::report {
namespace {

void append(std::string& text, auto... number_and_base) {
  std::array<char, 32> digits{};
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number_and_base...).ptr);
}

void add_cell(std::string& row, std::optional<std::uint64_t> number) {
  if (number) append(row, *number);
  row += ',';
}

void add_cell(std::string& row, std::string_view text) {
  row.append(csv_text(text)).append(",");
}

// From `place` to `line`.
std::string cells_of(const TraceSite& site) {
  std::string cells;
  add_cell(cells, name_of(site.place));
  add_cell(cells, site.block ? std::optional(site.block->id) : std::nullopt);
  const auto& instruction = site.instruction;
  add_cell(cells, instruction ? std::optional(instruction->id) : std::nullopt);
  add_cell(cells, instruction ? std::optional(instruction->address) : std::nullopt);
  add_cell(cells, instruction ? instruction->opcode : "");
  add_cell(cells, site.access ? name_of(site.access->space) : "");
  add_cell(cells, site.access ? name_of(site.access->kind) : "");
  add_cell(cells, site.access ? site.access->bytes : std::nullopt);
  add_cell(cells, site.file);
  add_cell(cells, site.line > 0 ? std::optional(site.line) : std::nullopt);
  return cells;
}

// Integers stay exact, and a float gets the fewest digits that give it back.
void append_element(std::string& row, const Record& record, std::uint32_t nth,
                    std::uint32_t element) {
  switch (record.instruction->value->type) {
    case DataType::i64:
      return append(row, static_cast<std::int64_t>(record.bits(nth, element)));
    case DataType::f64:
      return append(row, record.number(nth, element));
    case DataType::f16:
    case DataType::bf16:
    case DataType::tf32:
    case DataType::f32:
      return append(row, static_cast<float>(record.number(nth, element)));
    default:
      return append(row, static_cast<std::int64_t>(record.number(nth, element)));
  }
}

void add_lanes(std::string& rows, const std::string& lead, const Record& record) {
  std::uint32_t nth = 0;
  for (std::uint64_t rest = record.mask; rest != 0; rest &= rest - 1, ++nth) {
    rows += lead;
    add_cell(rows, std::countr_zero(rest));
    add_cell(rows, record.addresses.empty() ? std::nullopt : std::optional(record.addresses[nth]));
    const std::uint32_t elements = record.values.empty() ? 0 : record.instruction->value->width;
    for (std::uint32_t element = 0; element < elements; ++element) {
      if (element > 0) rows += ' ';
      append_element(rows, record, nth, element);
    }
    rows += '\n';
  }
}

}  // namespace

void write_trace_heading(std::ostream& out) {
  out << "kernel,pid,launch,tool,record,group,warp,core,slot,clock,mask,place,block,instruction,"
         "offset,opcode,space,kind,bytes,file,line,lane,address,value\n";
}

void write_trace_rows(std::ostream& out, TraceReader& trace) {
  const TraceHeader& header = trace.header();
  std::string launch;
  add_cell(launch, listed_name(base::demangled(header.kernel)));
  add_cell(launch, header.pid);
  add_cell(launch, header.launch);
  add_cell(launch, header.tool);
  std::vector<std::string> sites;
  std::string lead;
  std::string rows;
  for (std::uint64_t number = 0; out; ++number) {
    const TraceRecord* record = trace.next();
    if (record == nullptr) return;
    while (sites.size() <= record->site->id) sites.push_back(cells_of(trace.sites()[sites.size()]));
    lead = launch;
    for (const std::uint64_t id :
         {number, std::uint64_t{record->warp.group}, std::uint64_t{record->warp.index}}) {
      add_cell(lead, id);
    }
    add_cell(lead, record->warp.core);
    add_cell(lead, record->warp.slot);
    add_cell(lead, record->clock);
    append(lead += "0x", record->mask, 16);
    lead.append(",").append(sites[record->site->id]);
    rows.clear();
    if (record->addresses.empty() && record->values.empty()) {
      rows.append(lead).append(",,\n");
    } else {
      add_lanes(rows, lead, *record);
    }
    out << rows;
  }
}

}  // namespace warpglass::report

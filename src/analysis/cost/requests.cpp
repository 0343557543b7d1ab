#include "analysis/cost/requests.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/cost/reuse.h"
#include "analysis/table_rows.h"
#include "tools/memory/banks.h"
#include "tools/memory/request.h"

namespace warpglass::analysis::cost {
namespace {

using lanes::LaneValue;

constexpr double kLineBytes = tools::kLineBytes;

// The first lanes of a warp. Only distances matter, so they are moved away from 0.
std::vector<std::uint64_t> addresses_in(const LaneValue& address, std::size_t world,
                                        std::size_t count) {
  const std::uint64_t first = (std::uint64_t{1} << 32) + address.at(world, 0) % tools::kLineBytes;
  std::vector<std::uint64_t> addresses(count);
  for (std::size_t lane = 0; lane < count; ++lane) {
    addresses[lane] = first + distance(address.at(world, 0), address.at(world, lane));
  }
  return addresses;
}

bool is_assumed(const LaneValue& address, std::size_t count) {
  for (std::size_t lane = 1; lane < count; ++lane) {
    if (distance(address.at(0, 0), address.at(0, lane)) !=
        distance(address.at(1, 0), address.at(1, lane))) {
      return true;
    }
  }
  return false;
}

// By the same rules as `cachelineprof`.
void serve(const Record& record, Request& request) {
  if (request.space == MemorySpace::shared) {
    const tools::Wavefronts wavefronts = tools::wavefronts_of(record);
    request.passes = static_cast<double>(wavefronts.needed);
    request.ideal_passes = static_cast<double>(wavefronts.ideal);
    return;
  }
  tools::Request served;
  served.coalesce(record, lanes::kWarp);
  const auto bytes = static_cast<double>(served.distinct_bytes());
  request.sectors = static_cast<double>(served.sectors());
  request.ideal_sectors = std::ceil(bytes / kSectorBytes);
  request.passes = static_cast<double>(served.lines().size());
  request.ideal_passes = std::ceil(bytes / kLineBytes);
}

// Compilers add up a warp's integers before they update one word.
double turns_of(const Record& record, const Request& request, Level level) {
  const DataType type = record.instruction->type;
  if (level == Level::portable && (type == DataType::i32 || type == DataType::i64)) return 1;
  const double words = request.sectors * kSectorBytes / request.lane_bytes;
  const auto sharing =
      static_cast<double>(std::ranges::count(record.addresses, record.addresses[0]));
  return std::max(sharing, static_cast<double>(record.addresses.size()) / words);
}

Request request_of(const Step& step, const Kernel& kernel, const lanes::Walk& walk) {
  const Instruction& instruction = *step.instruction;
  const MemoryAccess& access = instruction.accesses.front();
  const std::size_t count =
      std::clamp<std::size_t>(std::lround(step.lanes / step.warps), 1, lanes::kWarp);
  Record record{
      .instruction = &instruction, .access = &access, .mask = (std::uint64_t{1} << count) - 1};
  Request request{
      .space = access.space == MemorySpace::generic ? MemorySpace::global : access.space,
      .kind = access.kind,
      .lane_bytes = static_cast<double>(std::max(tools::access_bytes(record), 1U))};
  const double bytes = request.lane_bytes * static_cast<double>(count);
  request.passes = request.ideal_passes = std::ceil(bytes / kLineBytes);
  request.sectors = request.ideal_sectors = std::ceil(bytes / kSectorBytes);
  // The hardware interleaves the lanes' private words.
  if (request.space == MemorySpace::lane_private) return request;

  const LaneValue& address = walk.addresses[instruction.id];
  const LaneValue& next = walk.next_addresses[instruction.id];
  if (!address.is_known() || !next.is_known() || request.lane_bytes > kLineBytes) return request;
  const bool assumes = is_assumed(address, count);
  // A bank depends on the very value of an argument, and not just on its being large.
  if (assumes && request.space == MemorySpace::shared) return request;
  request.basis = assumes ? Basis::assumed : Basis::derived;
  const std::vector<std::uint64_t> addresses = addresses_in(address, 0, count);
  record.addresses = addresses;
  serve(record, request);
  if (!assumes && count > 1) request.stride = distance(addresses[0], addresses[1]);
  const bool is_one_place = !address.varies_by_group() && address.at(0, 0) == next.at(0, 0);
  if (access.kind == AccessKind::atomic && request.space == MemorySpace::global && is_one_place) {
    request.turns = turns_of(record, request, kernel.level);
  }
  return request;
}

// A table's rows for one instruction, added up.
struct Recorded {
  double requests = 0;
  std::map<std::string, double> sums;
  std::optional<std::int64_t> stride;

  double each(const std::string& column) const { return std::max(sums.at(column) / requests, 1.0); }
};

std::map<std::int64_t, Recorded> recorded_in(const Results& results, const char* table,
                                             std::initializer_list<const char*> columns) {
  std::map<std::int64_t, Recorded> found;
  if (results.find(table) == nullptr) return found;
  for (const TableRow& row : rows_of(results, table)) {
    if (row.number("requests").value_or(0) == 0) continue;
    Recorded& recorded = found[row.number("id").value_or(-1)];
    recorded.requests += static_cast<double>(row.number("requests").value_or(0));
    recorded.stride = row.number("stride");
    for (const char* column : columns) {
      recorded.sums[column] += static_cast<double>(row.number(column).value_or(0));
    }
  }
  return found;
}

// The sectors that a launch writes.
double written_sectors(const Results& results) {
  if (results.find("footprint") == nullptr) return 0;
  double bytes = 0;
  double launches = 0;
  for (const TableRow& row : rows_of(results, "footprint")) {
    bytes += static_cast<double>(row.number("written_bytes").value_or(0));
    launches += static_cast<double>(row.number("launches").value_or(0));
  }
  return bytes / std::max(launches, 1.0) / kSectorBytes;
}

}  // namespace

void derive_requests(Workload& workload, const Kernel& kernel, const LaunchShape& shape,
                     const lanes::Walk& walk) {
  for (Step& step : workload.steps) {
    if (step.instruction->accesses.empty() || step.lanes == 0) continue;
    const MemorySpace space = step.instruction->accesses.front().space;
    // A driver's compiler keeps most of portable code's private variables in registers.
    const bool is_real = space != MemorySpace::lane_private || kernel.level == Level::native;
    if (!is_real || space == MemorySpace::constant || space == MemorySpace::image) continue;
    // A warp with no enabled lane asks for nothing.
    step.warps = std::min(step.warps, step.lanes);
    step.request = request_of(step, kernel, walk);
  }
  find_reuse(workload, shape, walk);
}

void apply_recorded(Workload& workload, const Results& cachelineprof) {
  const auto global = recorded_in(cachelineprof, "accesses",
                                  {"lanes", "sectors", "ideal_sectors", "lines", "ideal_lines"});
  const auto shared =
      recorded_in(cachelineprof, "shared_accesses", {"wavefronts", "ideal_wavefronts"});
  const double targets = written_sectors(cachelineprof);
  for (Step& step : workload.steps) {
    const bool is_shared = step.is(MemorySpace::shared);
    const auto& table = is_shared ? shared : global;
    const auto found = table.find(step.instruction->id);
    if (found == table.end() || (!is_shared && !step.is(MemorySpace::global))) continue;
    const Recorded& recorded = found->second;
    Request& request = *step.request;
    request.passes = recorded.each(is_shared ? "wavefronts" : "lines");
    request.ideal_passes = recorded.each(is_shared ? "ideal_wavefronts" : "ideal_lines");
    request.stride = recorded.stride;
    if (!is_shared) {
      request.sectors = recorded.each("sectors");
      request.ideal_sectors = recorded.each("ideal_sectors");
      if (request.kind == AccessKind::atomic && request.turns == 0 && targets > 0) {
        request.turns = recorded.each("lanes") / targets;
      }
    }
    request.basis = Basis::recorded;
  }
}

}  // namespace warpglass::analysis::cost

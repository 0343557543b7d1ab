#include "analysis/advice/kernel_rules.h"

namespace warpglass::analysis::rules {

using namespace cost;

namespace {

// A warp that straddles two rows or starts off a line's edge is not worth changing.
bool is_scattered(const Step& step) {
  if (!step.is(MemorySpace::global) || step.request->kind == AccessKind::atomic) return false;
  const Request& request = *step.request;
  return request.sectors >= 2 * request.ideal_sectors &&
         request.sectors >= request.ideal_sectors + 3;
}

std::string evidence_for(const Request& request) {
  std::string text = request.basis == Basis::assumed
                         ? "Neighbouring lanes' addresses lie a whole row apart, so a"
                     : request.stride && *request.stride != 0
                         ? "Neighbouring lanes' addresses lie {stride} apart, so a"
                         : "The lanes' addresses are scattered, so a";
  text += " warp touches {sectors} sectors of memory where {ideal_sectors} would do.";
  if (request.basis == Basis::assumed)
    text += " That is read from the code, and takes the row to be long.";
  return text;
}

}  // namespace

Proposals uncoalesced_access(const KernelCase& launch) {
  Proposals proposals =
      suspect_addresses(launch, MemorySpace::global, false, "Perhaps uncoalesced access");
  Workload fixed = launch.workload();
  for (Step& step : fixed.steps) {
    if (is_scattered(step)) step.request->make_ideal();
  }
  Blame blame(launch.code());
  for (const Step& step : launch.workload().steps) {
    if (is_scattered(step))
      blame.add(step, step.warps * (step.request->sectors - step.request->ideal_sectors));
  }
  if (blame.worst() == nullptr) return proposals;
  const Request& worst = *blame.worst()->request;
  proposals.push_back(
      {.title = "Uncoalesced access to global memory",
       .evidence = evidence_for(worst),
       .figures = {rounded_figure("sectors", worst.sectors),
                   rounded_figure("ideal_sectors", worst.ideal_sectors)},
       .fix = "Give neighbouring lanes neighbouring addresses: let the lane's x pick the last "
              "index, keep an array for each field, or transpose through shared memory.",
       // A library takes its strides as arguments, and they are mostly 1.
       .library_fix =
           worst.basis == Basis::assumed
               ? ""
               : "Lay the operands out so that the last dimension is contiguous, and avoid "
                 "transposed or strided views of them.",
       .remaining = launch.remaining(fixed),
       .at = blame.worst()->instruction,
       .tool = worst.basis == Basis::assumed ? "cachelineprof" : ""});
  if (worst.stride)
    proposals.back().figures.push_back(bytes_figure("stride", std::abs(*worst.stride)));
  return proposals;
}

}  // namespace warpglass::analysis::rules

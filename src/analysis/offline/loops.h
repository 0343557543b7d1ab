// A kernel's loops, and how often each turns.
#pragma once

#include <map>
#include <span>

#include "engine/control_flow.h"
#include "isa/machine_kernel.h"

namespace warpglass::analysis::offline {

inline constexpr double kAssumedTrips = 16;

enum class Basis : std::uint8_t { constant, given, recorded, assumed };

std::string_view name_of(Basis basis);

// Trips of the loops of the source, as opposed to turns of the unrolled loops of the code.
struct Trips {
  struct OfLine {
    std::string file;  // Without its folder; empty for any.
    std::uint32_t line = 0;
    double trips = 0;
    Basis basis = Basis::given;
  };

  std::vector<OfLine> by_line;  // The first that fits counts.
  std::optional<double> of_others;
};

struct Loop {
  BlockId head = 0;
  BlockId latch = 0;  // The last block that goes back to the head.
  std::vector<BlockId> blocks;
  std::optional<BlockId> parent;   // Its head.
  std::optional<SourceLine> line;  // Of its test.
  std::uint32_t unrolling = 1;     // The source's trips in one turn.
  std::size_t family =
      0;             // The index of the first loop that stems from the same one of the source.
  double turns = 0;  // Each time that it is entered.
  Basis basis = Basis::assumed;
};

// In the order of their code. Without `operations`, no constants are found.
std::vector<Loop> find_loops(const Kernel& code, const engine::ControlFlow& flow,
                             std::span<const isa::Operation> operations, const Trips& trips);

// Without the folder.
std::string file_name_of(const Kernel& code, const SourceLine& line);

}  // namespace warpglass::analysis::offline

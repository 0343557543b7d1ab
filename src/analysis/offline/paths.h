// The ways through a kernel, with each loop standing for all its turns.
#pragma once

#include "analysis/offline/loops.h"

namespace warpglass::analysis::offline {

class Paths {
 public:
  struct Extremes {
    double shortest = 0;
    double longest = 0;
  };

  // All three must outlive it.
  Paths(const isa::MachineKernel& kernel, const engine::ControlFlow& flow,
        const std::vector<Loop>& loops);

  // By block: how often a warp runs it on the typical path.
  std::vector<double> typical() const;
  // `costs` are by block.
  Extremes extremes(std::span<const double> costs) const;

  // Blocks, and after those of a loop the number of all blocks plus that loop's index.
  const std::vector<std::size_t>& order_of(FunctionId function) const { return orders_[function]; }

 private:
  struct Way {
    std::size_t to;
    bool leaves_early = false;  // It ends a loop or the function while another way goes on.
  };

  void add_ways(EdgeId id);
  void sort(FunctionId function, std::vector<bool>& is_seen);
  void find_joins();
  bool is_fallback(std::size_t branch, std::size_t side) const;
  std::vector<double> shares_of(std::size_t node, const std::vector<double>& lengths) const;
  // By node: to the end of its function.
  std::vector<Extremes> distances(std::span<const double> costs) const;

  const isa::MachineKernel& kernel_;
  const Kernel& code_;
  const engine::ControlFlow& flow_;
  std::map<BlockId, std::size_t> ends_;  // The node for each loop's end, by its head.
  std::size_t sink_;
  std::vector<double> turns_;  // By node: of all the loops around it.
  std::vector<std::vector<Way>> ways_;
  std::vector<std::vector<std::size_t>> orders_;  // By function.
  std::vector<FunctionId> callees_first_;
  std::vector<std::size_t> joins_;  // By node: the first that all its ways lead to.
};

}  // namespace warpglass::analysis::offline

// The analyzer and the occupancy calculator, for the page. A request chooses among fixed options,
// and no word of it reaches a compiler's command line.
#pragma once

#include "serve/job.h"

namespace warpglass::serve {

struct CompileLimits {
  static constexpr std::size_t kSourceBytes = std::size_t{256} << 10;

  std::chrono::seconds time{30};
  std::uint64_t memory_bytes = std::uint64_t{2} << 30;
  bool is_confined = true;
};

// Its answers throw base::Error for a bad parameter.
class Workbench {
 public:
  explicit Workbench(const CompileLimits& limits);

  Response devices(const Request& request);
  Response occupancy(const Request& request);
  Response analyze(const Request& request, const std::string& source);

 private:
  CompileLimits limits_;
  JobQueue calculations_;
  JobQueue compilations_;
};

}  // namespace warpglass::serve

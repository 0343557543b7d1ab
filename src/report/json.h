#pragma once

#include <ostream>
#include <vector>

#include "analysis/advice/advice.h"
#include "analysis/ranks.h"
#include "analysis/summary.h"
#include "analysis/trace_summary.h"

namespace warpglass::report {

// The JSON of docs/results.md. With `timeline_of`, it also lists those files' events.
void write_json(std::ostream& out, const analysis::Summary& summary,
                const std::vector<analysis::ResultFile>* timeline_of = nullptr,
                const analysis::Diagnosis* diagnosis = nullptr, const analysis::Job* job = nullptr);
// The same in one line, without what can be long: ranges, and kernels' shapes, loops and tools.
void write_outline_json(std::ostream& out, const analysis::Summary& summary,
                        const analysis::Diagnosis& diagnosis, const analysis::Job* job);
// The JSON of docs/traces.md.
void write_json(std::ostream& out, const std::vector<analysis::TraceSums>& traces);

}  // namespace warpglass::report

// The reports of `run`: the text for stderr, and the page beside the result.
#pragma once

#include <string>

#include "analysis/summary.h"

namespace warpglass::cli {

struct RunReports {
  bool text = false;
  bool page = false;
};

// Returns what to print, which says so if the page could not be written. The page of app.wg is
// app.html, or app.wg.html if app.html holds anything but an earlier app.wg's page. Throws
// base::Error.
std::string report_on_run(const analysis::ResultFile& result, RunReports wanted);

// Removes the page of an earlier result of this name.
void remove_stale_page(const std::string& result);

}  // namespace warpglass::cli

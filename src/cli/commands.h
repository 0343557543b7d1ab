// One file for each command defines these.
#pragma once

#include "cli/syntax.h"

namespace warpglass::cli {

Command run_command();
Command start_command();
Command stop_command();
Command report_command();
Command diff_command();
Command replay_command();
Command analyze_command();
Command occupancy_command();
Command serve_command();
Command monitor_command();
Command devices_command();
Command explain_command();
Command tools_command();
Command doctor_command();
Command generate_command(std::vector<Command> (*all)());

}  // namespace warpglass::cli

#include <fcntl.h>

#include <iostream>

#include "cli/commands.h"
#include "cli/console.h"
#include "collect/program.h"

namespace warpglass::cli {
namespace {

// Closed standard streams stay closed for the program, but none of our files may take their place.
void reserve_standard_streams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(run_command());
  commands.push_back(start_command());
  commands.push_back(stop_command());
  commands.push_back(report_command());
  commands.push_back(diff_command());
  commands.push_back(replay_command());
  commands.push_back(analyze_command());
  commands.push_back(occupancy_command());
  commands.push_back(serve_command());
  commands.push_back(monitor_command());
  commands.push_back(devices_command());
  commands.push_back(explain_command());
  commands.push_back(tools_command());
  commands.push_back(doctor_command());
  commands.push_back(generate_command(all_commands));
  return commands;
}

}  // namespace
}  // namespace warpglass::cli

int main(int argc, char** argv) {
  using namespace warpglass;
  try {
    cli::reserve_standard_streams();
    const int status = cli::dispatch(cli::all_commands(), {argv + 1, argv + argc});
    if (!std::cout.flush()) throw base::system_error("cannot write the output");
    return status;
  } catch (const collect::StartError& error) {
    cli::print_error(error);
    return error.status();
  } catch (const base::Error& error) {
    cli::print_error(error);
  } catch (const std::exception& error) {
    cli::print_message(error.what());
  }
  return cli::kBadInput;
}

#include <memory>

#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/occupancy_options.h"
#include "cli/output.h"

namespace warpglass::cli {
namespace {

std::string format_of(const OccupancyOptions& options) {
  if (!options.format.empty()) return options.format;
  const std::string output = base::plain_spelling(options.output);
  return output.ends_with(".html") ? "html" : output.ends_with(".json") ? "json" : "text";
}

int answer(const OccupancyOptions& options) {
  const std::string format = format_of(options);

  if (options.list) {
    if (format == "html") throw base::Error("--list has no HTML form", "choose text or json");
    write_output(options.output, {}, [&](std::ostream& out, const report::Terminal& terminal) {
      format == "json" ? report::write_devices_json(out)
                       : report::write_devices_text(out, terminal);
    });
    return 0;
  }
  const report::OccupancyCase asked = read_case(options);
  write_output(options.output, {options.file.value_or("")},
               [&](std::ostream& out, const report::Terminal& terminal) {
                 if (format == "text") report::write_occupancy_text(out, asked, terminal);
                 if (format == "json") report::write_occupancy_json(out, asked);
                 if (format == "html") report::write_occupancy_html(out, asked);
               });
  return 0;
}

}  // namespace

Command occupancy_command() {
  const auto options = std::make_shared<OccupancyOptions>();
  constexpr const char* kDevice = "The device";
  constexpr const char* kLaunch = "The launch";
  constexpr const char* kVendor = "For one vendor";
  Command command{"occupancy", "Work out how full a launch keeps a GPU, and what would raise that"};
  command.arguments = {
      {"FILE", "", &options->file,
       "Source or compiled code, for the kernel's registers and shared memory"},
      {"-k,--kernel", "NAME", &options->kernel, "Which of the file's kernels"},
      format_argument(options->format, {"text", "json", "html"}),
      output_argument(options->output),
      {"-d,--device", "NAME", &options->device,
       "A product, PCI ID or family (default: this machine's card)", kDevice},
      {"--units", "N", &options->units, "Its number of SMs, CUs or XVEs", kDevice},
      {"--list", "", &options->list, "List the known devices", kDevice},
      {"--sysroot", "DIR", &options->sysroot, "Look for the card in DIR/sys and DIR/proc", kDevice},
      {"--group", "SIZE", &options->group, "Lanes in a group, as 256 or 16x16", kLaunch},
      {"--global", "SIZE", &options->global, "Lanes in all: in CUDA, grid times block", kLaunch},
      {"--sub-group", "N", &options->sub_group, "Lanes in a warp, wave or sub-group", kLaunch},
      {"--registers", "N", &options->registers, "For each lane; on Intel, each thread", kLaunch},
      {"--shared-mem", "BYTES", &options->shared_mem, "Static plus dynamic, as 48K", kLaunch},
      {"--barrier", "", &options->barrier, "The kernel waits at a barrier", kLaunch},
      {"--barriers", "N", &options->barriers, "NVIDIA: how many barriers it uses", kVendor},
      {"--carveout", "PERCENT", &options->carveout, "NVIDIA: its shared-memory carve-out", kVendor},
      {"--no-opt-in", "", &options->no_opt_in, "NVIDIA: at most 48K of shared memory", kVendor},
      {"--scalar-registers", "N", &options->scalar_registers, "AMD: its SGPRs", kVendor},
      {"--cu-mode", "", &options->cu_mode, "AMD RDNA: a group stays on one CU", kVendor},
      {"--large-grf", "", &options->large_grf, "Intel: 256 registers for each thread", kVendor},
  };
  add_source_arguments(options->source, command);
  command.footer = "Example: warpglass occupancy --device H100 --group 16x16 --registers 40";
  command.action = [options] { return answer(*options); };
  return command;
}

}  // namespace warpglass::cli
